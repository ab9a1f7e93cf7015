// How long the recorded programs ran, and how much of that they spent on a CPU.
#pragma once

#include "ingest/recording.h"

// Sums over the inputs. Times are in nanoseconds, and zero where they are not known.
struct run_times {
    uint64_t elapsed;
    uint64_t cpu_time; // by the kernel's accounting, which only our own recorder keeps
    uint64_t runnable; // as in `struct carried_run`
    uint64_t threads;
};

struct run_times input_run_times(const struct input *input);
struct run_times recording_run_times(const struct recording *recording);
