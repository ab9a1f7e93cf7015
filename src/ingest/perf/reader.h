// What the parts of the perf.data adapter share.
#pragma once

#include "base/buffer.h"
#include "format/perf/header.h"
#include "format/perf/sample.h"
#include "ingest/first_pass.h"

// A record other than a sample. These wait for the end of the first pass, since in a pipe what
// explains them can come last.
struct side_record {
    struct perf_record record;
    uint64_t position;
};

// Names one hardware counter. An inherited event has one for each thread.
struct counter_key {
    uint64_t id;
    int64_t tid;
};

// What a counter read before a chunk began, so that the chunk can be read alone.
struct counter_seed {
    uint64_t chunk;
    struct counter_key key;
    uint64_t value;
};

struct perf_reader {
    struct perf_header header;
    bool has_times;
    VECTOR(uint32_t) event_ids;             // in the catalog, for each event of the header
    VECTOR(struct mapped_file) other_files; // those of a folder, and what was decompressed
    VECTOR(struct bytes) streams;           // the records of all these, in the order of positions
    VECTOR(struct side_record) side_records, trace_records;
    struct arena side_bodies; // copies, so that reading them maps no part of the file again
    VECTOR(struct counter_seed) seeds; // by chunk
    MAP(struct {
        uint64_t key; // its cookie
        struct bytes addresses;
    }) deferred_chains;
    struct buffer split_record; // simpleperf's pieces of one that is too large
    struct bytes kallsyms;
    bool is_compressed;
    struct perf_trace *trace;
    struct perf_waits *waits; // NULL if it has none
    uint64_t lost_in_buffer, lost_in_hardware, throttles;
    struct damage damage;
};

static inline struct counter_key counter_key_of(const struct perf_attribute *attribute,
                                                struct perf_reading reading, int32_t tid)
{
    return (struct counter_key){reading.id, attribute->is_inherited ? tid : UNKNOWN_TASK};
}

// The steps of the first pass, in their order.
MUST_CHECK struct error *perf_scan(struct input *input, struct progress *progress);
MUST_CHECK struct error *perf_describe(struct input *input, struct catalog *catalog);
void perf_add_changes(struct input *input, struct catalog *catalog);
void perf_add_notes(const struct input *input, struct notes *notes);

void perf_read_chunk(const struct input *input, size_t chunk, struct sample_sink *sink);

// One sample of the header's `event`, whose body is at this position.
void perf_read_sample(const struct perf_reader *reader, uint32_t event, struct perf_record record,
                      uint64_t position, struct sample *sample, struct sample_details *details);

MUST_CHECK struct error *perf_redact(const struct input *input, const struct image_set *images,
                                     struct progress *progress, struct spool *copy);
