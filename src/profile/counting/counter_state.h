// What counting leaves for merging. All ids in here are one worker's own.
#pragma once

#include "profile/counting/branch_table.h"
#include "profile/counting/counter.h"
#include "profile/spaces/thread_cache.h"
#include "profile/stacks/unwinder.h"

// A context together with an event, so that a row's key needs one id for both.
struct source {
    const char *thread_name;
    int32_t pid, tid, cpu;
    uint32_t event;
};

struct row {
    struct row_key {
        image_offset offset;
        uint32_t image;
        uint32_t source;
        uint32_t doubts, callers;
    } key;
    struct cost cost;
};

struct access_row {
    struct access_key {
        image_offset offset;
        uint32_t image;
        uint16_t event, level;
    } key;
    struct access_tally tally;
};

struct counter {
    const struct count_request *request;
    const struct event_list *events;
    MAP(struct row) rows;
    id_list rows_of_samples;
    uint32_t first_tally;
    MAP(struct { struct source key; }) sources;
    struct time_span span;
    MAP(struct slice_count) slices;
    MAP(struct access_row) accesses;
    uint64_t *largest_periods;
    struct thread_cache threads;
    struct resolver resolver;
    struct branch_table branches;
    struct stack_table stacks;
    struct unwinder *unwinder; // NULL unless it counts by stack
};

// Valid until the next call. Its source is NO_ID if the filter leaves the thread out.
const struct cached_thread *counter_thread(struct counter *counter, const struct timeline *timeline,
                                           const struct sample *sample);
