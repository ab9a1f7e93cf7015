// The CPU time that the recorded processes use, by the kernel's accounting. Sampling can miss much
// of it: a new thread's first sample is a whole interval away, so one that ends sooner takes none.
#pragma once

#include "format/carried.h"
#include "record/plan.h"

struct cpu_time {
    uint64_t user, system;
};

// Starts zeroed.
struct usage {
    struct cpu_time at_start, at_stop;
    uint64_t started, elapsed;
    uint64_t ended_threads; // counted by the caller
};

// Call one just after sampling starts, and the other just before it stops. `command` is the pid of
// the command for as long as that has not been waited for.
void usage_start(struct usage *usage, const struct target *target, int32_t command);
void usage_stop(struct usage *usage, const struct target *target, int32_t command);

struct carried_run usage_of_run(const struct usage *usage);

// For a recording of one event. Zeroed if its samples stand for no known time.
struct carried_usage usage_beside_samples(const struct usage *usage,
                                          const struct perf_event_attr *event, uint64_t samples);
