// What the first pass leaves about waits for the second.
#pragma once

#include "ingest/perf/schedule.h"
#include "ingest/perf/waits.h"

enum {
    RUNNING_UNSAMPLED = WAIT_KINDS, // a leaf for running time that no sample stands for
    WAIT_LEAVES,
    WAIT_SAMPLES_PER_CHUNK = 2048
};

struct wait_sample {
    uint64_t time, period;
    int32_t pid, tid;
    uint32_t leaf; // a wait_kind, or RUNNING_UNSAMPLED
    bool is_idle;
    struct wait_stack stack;
};

struct perf_waits {
    uint32_t off_cpu, wall, idle; // in the catalog

    // For each event of the catalog, how its samples count as wall time.
    VECTOR(struct wall_share {
        double nanoseconds_per_period; // zero if they do not
        bool are_waits;
    }) shares;

    VECTOR(struct wait_sample) samples;
    size_t first_chunk;
};
