// A recording is one or more input files, opened and indexed. It can be counted any number of
// times, with different requests; images stay loaded from one count to the next.
#pragma once

#include "ingest/input.h"
#include "profile/counter.h"

struct recording {
    struct catalog catalog;
    VECTOR(struct input *) inputs;
    unsigned jobs;
    struct progress *progress; // may be NULL
};

// Borrows `paths` and `progress`.
void recording_init(struct recording *recording, const struct search_paths *paths, unsigned jobs,
                    struct progress *progress);
void recording_deinit(struct recording *recording);

MUST_CHECK struct error *recording_add(struct recording *recording, const char *path);

// The times of the first and the last sample; both zero if there are none.
void recording_time_span(const struct recording *recording, uint64_t *first, uint64_t *last);

// Fails only if it is cancelled. The recording outlives the profile.
MUST_CHECK struct error *recording_count(struct recording *recording,
                                         const struct count_request *request,
                                         struct profile *profile);
