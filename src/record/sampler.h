// The open events, and the ring buffer on each CPU into which the kernel writes their records.
#pragma once

#include "base/map.h"
#include "record/plan.h"

struct ring {
    int32_t key;    // the CPU
    int descriptor; // of the first event opened on it, which owns it
    struct perf_event_mmap_page *control;
};

struct open_event {
    int descriptor;
    int32_t cpu;
    const struct planned_event *planned;
};

struct sampler {
    VECTOR(struct open_event) events;
    MAP(struct ring) rings;
    size_t ring_size;      // of each, without its first page
    uint32_t copy_size;    // of the stacks that the recorder unwinds, or zero
    size_t running;        // events whose threads have not all ended
    int32_t refused_child; // a thread that -p led to and that may not be sampled, or zero
    int poller;
};

// Fills in the plan's ids. Sampling starts with sampler_switch, or with the command's exec.
// Deinitialise it even after an error.
MUST_CHECK struct error *sampler_init(struct sampler *sampler, struct plan *plan,
                                      const struct target *target, bool may_shrink_buffers);
void sampler_deinit(struct sampler *sampler);

// Turns all events off, or on as far as the plan does not have them paused.
void sampler_switch(struct sampler *sampler, bool is_on);

// Makes sampler_wait return when `descriptor` can be read.
void sampler_wake_on(struct sampler *sampler, int descriptor);
void sampler_ignore(struct sampler *sampler, int descriptor);

// Returns when a buffer is half full or an event has ended, and at the latest after `timeout`.
void sampler_wait(struct sampler *sampler, uint64_t timeout);

// Moves all records out of the buffers, one CPU's after another's. A stack copy that the recorder
// unwinds leaves its unused room behind.
void sampler_drain(struct sampler *sampler, struct buffer *records);

// How many records found no room, as far as the kernel keeps count.
uint64_t sampler_count_lost(const struct sampler *sampler);
