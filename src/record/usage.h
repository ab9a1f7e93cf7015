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
    bool is_on;
    struct cpu_time at_start, used; // sums leave out the pauses
    uint64_t started, elapsed;
    uint64_t ended_threads; // counted by the caller
};

// Call it just after sampling starts and just before it stops, any number of times. `command` is
// the pid of the command from its exec until it has been waited for.
void usage_switch(struct usage *usage, bool is_on, const struct target *target, int32_t command);

// For how long sampling has been on.
uint64_t usage_elapsed(const struct usage *usage);

struct carried_run usage_of_run(const struct usage *usage);

// For a recording of one event. Zeroed if its samples stand for no known time.
struct carried_usage usage_beside_samples(const struct usage *usage,
                                          const struct perf_event_attr *event, uint64_t samples);
