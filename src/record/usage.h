// The CPU time that the recorded processes use, by the kernel's accounting. Sampling can miss much
// of it: a new thread's first sample is a whole interval away, so one that ends sooner takes none.
#pragma once

#include "base/map.h"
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

    // For how long threads have waited for a CPU.
    MAP(struct watched_delay {
        int32_t key;        // the tid
        uint64_t last, sum; // the kernel's figure, or zero after a pause; and its growth
    }) delays;
};

void usage_deinit(struct usage *usage);

// Reads how long a thread has waited for a CPU. The kernel forgets that when the thread ends, so
// call this often, with threads that run.
void usage_watch_thread(struct usage *usage, int32_t tid);

// Call it just after sampling starts and just before it stops, any number of times. `command` is
// the pid of the command from its exec until it has been waited for.
void usage_switch(struct usage *usage, bool is_on, const struct target *target, int32_t command);

// For how long sampling has been on.
uint64_t usage_elapsed(const struct usage *usage);

struct carried_run usage_of_run(const struct usage *usage);

// For a recording of one event. Zeroed if its samples stand for no known time.
struct carried_usage usage_beside_samples(const struct usage *usage,
                                          const struct perf_event_attr *event, uint64_t samples);
