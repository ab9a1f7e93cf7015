// When each thread ran and waited, worked out from the kernel's switch records.
#pragma once

#include "format/wait.h"
#include "ingest/perf/reader.h"
#include "profile/activity.h"

// Where the stack of a wait is to be found.
struct wait_stack {
    enum wait_source {
        STACK_UNKNOWN,
        STACK_IN_SIGHTING, // `bytes` is an unwound chain
        STACK_IN_SAMPLE,   // `bytes` is a sample record
    } source;
    struct bytes bytes;
    uint64_t time; // when it was taken
};

struct wait {
    uint64_t start, duration;
    uint32_t thread; // its index in the schedule
    enum wait_kind kind;
    struct wait_stack stack;
};

struct scheduled_thread {
    int32_t pid, tid;
    uint64_t running, first_ran, last_ran;
    uint64_t sampled_period; // of the events that stand for running time
    bool is_idle;            // see idle_pools.h
    uint64_t resting_stack;  // of an idle thread, as a hash
};

struct schedule {
    VECTOR(struct scheduled_thread) threads; // a tid that is used again has a new one
    VECTOR(struct wait) waits;               // each thread's are in order
    struct time_span span;
};

// `is_timer` says for each event of the header whether its samples stand for running time.
void schedule_init(struct schedule *schedule, const struct input *input, const bool *is_timer);
void schedule_deinit(struct schedule *schedule);
