// What counting leaves for merging. All ids in here are one worker's own.
#pragma once

#include "profile/counting/collector.h"
#include "profile/counting/counter.h"
#include "profile/counting/thread_cache.h"
#include "profile/stacks/unwinder.h"

// A context together with an event, so that a row's key needs one id for both.
struct source {
    const char *thread_name;
    int32_t pid, tid, cpu;
    uint16_t event, input;
    uint64_t interval;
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

struct counter {
    const struct count_request *request;
    const struct event_list *events;
    MAP(struct row) rows;
    id_list rows_of_samples;
    uint32_t first_tally;
    MAP(struct { struct source key; }) sources;
    struct time_span span;
    uint64_t *largest_periods;
    struct thread_cache threads;
    struct resolver resolver;
    struct stack_table stacks;
    struct unwinder *unwinder;        // NULL unless it counts by stack
    void *collected[COLLECTOR_COUNT]; // the state of each collector that was asked for, or NULL
    bool has_collectors;
};

// Frees what only counting needs, so that the merge has that memory and need not touch more.
void counter_finish(struct counter *counter);

// The state of a collector, or NULL if it was not asked for.
void *counter_collected(const struct counter *counter, const struct collector *collector);

// Valid until the next call. Its source is NO_ID if the filter leaves the thread out.
const struct cached_thread *counter_thread(struct counter *counter, const struct timeline *timeline,
                                           const struct sample *sample);
