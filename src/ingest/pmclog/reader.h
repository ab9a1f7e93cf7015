// What the parts of the hwpmc adapter share.
#pragma once

#include "format/pmclog.h"
#include "ingest/first_pass.h"

// What the samples of one counter have in common.
struct counter_use {
    uint32_t key; // its id
    uint32_t event;
    uint64_t period;
    bool is_allocated, has_chains, has_joined_chains;
};

struct timed_change {
    uint64_t moment;
    struct pmclog_change change;
};

struct pmclog_reader {
    struct pmclog_header header;
    bool is_ordered_by_stamp; // else by position
    MAP(struct counter_use) counters;
    VECTOR(struct pmclog_counter) allocations;
    VECTOR(struct timed_change) changes; // in file order
    size_t longest_chain;                // in bytes
    uint64_t drops, dropped_samples;
    struct damage damage;
};

static inline uint64_t pmclog_moment(const struct input *input, const struct pmclog_record *record)
{
    const struct pmclog_reader *reader = input->reader;
    return reader->is_ordered_by_stamp ? record->stamp
                                       : (uint64_t)(record->body.data - input->file.bytes.data);
}

// The steps of the first pass after the scan.
MUST_CHECK struct error *pmclog_add_events(struct input *input, struct catalog *catalog);
void pmclog_add_changes(struct input *input, struct catalog *catalog);

void pmclog_read_chunk(const struct input *input, size_t chunk, struct sample_sink *sink);
