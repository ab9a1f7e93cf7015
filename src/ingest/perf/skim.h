// The part of the first pass that can run on many cores: hopping over samples.
//
// Only the record before it says where a record begins. So a worker guesses a start in the middle
// of the stream and skims on from there. Its result is used only if the pass, coming from the
// beginning, arrives at exactly that place; a wrong guess costs time and nothing else.
#pragma once

#include "ingest/perf/reader.h"

struct skim {
    const uint8_t *start, *end;
    uint64_t first_time, last_time; // of its samples
    uint64_t unreadable_samples;
    VECTOR(struct perf_record) records; // those that need more: all but the ordinary samples
    bool ends_early;                    // after a record that changes how samples are read
};

// Zeroed but for the first three members, it is ready.
struct skimmer {
    const struct perf_header *header;
    struct bytes stream;
    unsigned jobs;
    bool is_steady; // a whole chunk was read with the header as it is
    size_t first_ahead;
    VECTOR(struct skim) ahead; // one for each chunk from that one on
};

// Takes the whole records of a stream until no more than `enough` bytes are left, as a
// chunk_scanner does. Free the result's records.
struct skim skimmer_take(struct skimmer *skimmer, struct cursor *stream, size_t enough,
                         struct bytes windowed);

void skimmer_deinit(struct skimmer *skimmer);
