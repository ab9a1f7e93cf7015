// The state of the collector of branches, which traces add to as well.
//
// A run is the code from the target of one taken branch to the next taken branch. It is counted
// together with the branch that ends it, so that one lookup counts both.
#pragma once

#include "profile/counting/collector.h"

enum {
    NO_RUN = NO_ID,
    LONGEST_RUN = 1 << 20 // in bytes; a longer one comes of records that do not belong together
};

struct counted_run {
    struct run_key {
        image_offset from, to;
        uint32_t from_image;
        uint32_t to_image;   // NO_ID for a run that ends in no branch
        uint32_t run_length; // from its start to `from`, or NO_RUN
        uint16_t event, kind;
    } key;
    struct branch_tally tally;
};

typedef MAP(struct counted_run) run_map;

static inline uint32_t run_length_between(struct place start, struct place end)
{
    uint64_t length = end.offset - start.offset;
    return start.image == end.image && length <= LONGEST_RUN ? (uint32_t)length : NO_RUN;
}
