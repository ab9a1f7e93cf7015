// Finds the stacks of waits. The kernel's switch records time every wait, and tell which threads
// have blocked anew; only those are looked at, so a thread that stays asleep costs one look.
//
// Readers decide which wait a sighting is of, and whether the thread ran during it.
#pragma once

#include "record/target.h"
#include "record/tracker.h"

// A zeroed one does nothing.
struct wait_sampler {
    struct tracker *tracker;
    record_warning *warn;
    struct blocked_thread *seen;
    MAP(struct watched_thread {
        int32_t key; // the tid
        int32_t pid;
        uint64_t blocked_at; // zero while it can run
        uint64_t looked_at;
        bool is_listed, is_refused;
    }) threads;
    id_list listed; // those to look at

    bool is_on, has_warned;
    uint64_t next_look;
    uint64_t short_wait_time, counted_since; // of late
    bool is_eager;
};

void wait_sampler_init(struct wait_sampler *sampler, struct tracker *tracker, record_warning *warn);
void wait_sampler_deinit(struct wait_sampler *sampler);

// Call these each time that the events have been turned on, and before they are turned off.
void wait_sampler_start(struct wait_sampler *sampler, const struct target *target);
void wait_sampler_stop(struct wait_sampler *sampler);

// The kernel's records come in order of time.
void wait_sampler_add_record(struct wait_sampler *sampler, const struct perf_record *record,
                             uint64_t time);

// Call it after each round of records.
void wait_sampler_look(struct wait_sampler *sampler);

// How soon it wants the next round; UINT64_MAX if it has no need.
uint64_t wait_sampler_interval(const struct wait_sampler *sampler);
