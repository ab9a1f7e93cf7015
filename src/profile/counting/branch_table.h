// One worker's count of branches.
//
// A leg is a run together with the branch that ends it, so one lookup counts both.
#pragma once

#include "profile/profile.h"
#include "profile/spaces/resolver.h"

enum {
    NO_RUN = NO_ID,
    LONGEST_RUN = 1 << 20 // in bytes; a longer one comes of records that do not belong together
};

struct leg {
    struct leg_key {
        image_offset from, to;
        uint32_t from_image;
        uint32_t to_image;   // NO_ID for a run that ends in no branch
        uint32_t run_length; // from its start to `from`, or NO_RUN
        uint16_t event, kind;
    } key;
    struct branch_tally tally;
};

// A zeroed table is empty.
struct branch_table {
    MAP(struct leg) legs;
};

static inline uint32_t run_length_between(struct place start, struct place end)
{
    uint64_t length = end.offset - start.offset;
    return start.image == end.image && length <= LONGEST_RUN ? (uint32_t)length : NO_RUN;
}

// Counts the branch stack of a sample that has details.
void branch_table_add_sample(struct branch_table *table, struct resolver *resolver,
                             const struct located_sample *located);

enum {
    PLACES_PER_LEG = 3
};

// Writes PLACES_PER_LEG places for each leg.
void branch_table_places(const struct branch_table *table, struct place *places);

// Adds the legs to a profile, given the locations of those places.
void branch_table_merge(const struct branch_table *table, const uint32_t *locations,
                        struct profile *profile);

// After the last table: gives each edge its kind, and puts edges and runs in order.
void branch_counts_finish(struct profile *profile);
