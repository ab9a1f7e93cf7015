// The page's timeline: what each stack cost in each track and slice of time.
#pragma once

#include "export/html/stacks.h"
#include "query/open_profile.h"

// A busy thread, the other threads of the programs of one name, or all that are left.
struct track {
    const char *name; // NULL for those that are left
    int32_t pid, tid; // UNKNOWN_TASK if its threads differ in that
    uint32_t thread_count;
};

struct tracks {
    VECTOR(struct track) tracks; // none if the samples have no times
    uint64_t start, width;       // in nanoseconds; the start counts from the recording's
    uint64_t date;               // of the recording's start, since 1970; zero if unknown
    uint32_t slice_count;
    portion_list portions;
};

struct cell_key {
    uint32_t measure, track, slice;
};

static inline struct cell_key cell_of(const struct portion *portion)
{
    return (struct cell_key){.measure = portion->cell >> 24,
                             .track = portion->cell >> 16 & UINT8_MAX,
                             .slice = portion->cell & UINT16_MAX};
}

// The profile was counted BY_SAMPLE. Reads the recording once more.
void tracks_init(struct tracks *tracks, const struct open_profile *open,
                 const struct page_stacks *stacks);
void tracks_deinit(struct tracks *tracks);

// Makes one slice of every two.
void tracks_coarsen(struct tracks *tracks);
