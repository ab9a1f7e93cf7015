// An input's trace, cut into pieces that can each be decoded alone.
#pragma once

#include "base/vector.h"
#include "profile/traces/trace.h"

// What a piece decodes to. A zeroed one is empty.
struct trace_batch {
    VECTOR(struct branch_record) branches;
    VECTOR(struct slice_start {
        int32_t pid, tid, cpu;
        uint64_t moment;
        size_t first_branch;
    }) slices;
};

static inline void trace_batch_begin_slice(struct trace_batch *batch, int32_t pid, int32_t tid,
                                           int32_t cpu, uint64_t moment)
{
    vector_push(&batch->slices, (struct slice_start){.pid = pid,
                                                     .tid = tid,
                                                     .cpu = cpu,
                                                     .moment = moment,
                                                     .first_branch = batch->branches.count});
}

struct piece_time {
    uint64_t first; // zero without times
    uint64_t limit; // the first of the piece that follows it in its buffer
};

struct trace_source {
    struct trace_events events;
    VECTOR(struct piece_time) pieces; // those of one buffer in order
    uint64_t first_time, last_time;
    bool lends_stacks; // to the samples of events with `has_traced_stacks`

    // On any thread. `decoder` is a worker's own, and NULL at first.
    void (*decode)(const struct trace_source *source, size_t piece, void **decoder,
                   struct trace_batch *batch);
    void (*destroy_decoder)(void *decoder); // needed only where one is made
};
