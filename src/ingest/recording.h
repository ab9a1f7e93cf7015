// A recording is one or more input files, opened and indexed. It can be counted any number of
// times, with different requests; images stay loaded from one count to the next.
#pragma once

#include "code/files/finder.h"
#include "ingest/input.h"
#include "profile/counting/counter.h"

struct counted_chunk {
    const struct input *input;
    size_t chunk, sample_count;
    unsigned worker;

    // With BY_SAMPLE: for each sample that the filter took, its tally less `first_tally`.
    id_list rows;
    uint32_t first_tally;
};

struct recording {
    struct catalog catalog;
    VECTOR(struct input *) inputs;
    VECTOR(struct counted_chunk) counted; // by the last count
    struct search_paths paths;
    unsigned jobs;
    struct progress *progress; // may be NULL
};

// Borrows `paths` and `progress`.
void recording_init(struct recording *recording, const struct search_paths *paths, unsigned jobs,
                    struct progress *progress);
void recording_deinit(struct recording *recording);

static inline struct finder *recording_finder(const struct recording *recording)
{
    return recording->catalog.images.finder;
}

// Adds a file, a folder, "-", or all the recordings in an archive.
MUST_CHECK struct error *recording_add(struct recording *recording, const char *path);

// An archive keeps the new name. False if there is no such event.
bool recording_rename_event(struct recording *recording, const char *old_name, const char *name);

// Gives events the names that they had when the archives were made. Call it after the last input.
void recording_rename_as_archived(struct recording *recording);

// In the archive that is being made, replaces each input that has private data by a copy without.
MUST_CHECK struct error *recording_redact(struct recording *recording);

// The times of the first and the last sample; both zero if there are none.
struct time_span recording_time_span(const struct recording *recording);

static inline struct error *recording_check_cancelled(const struct recording *recording)
{
    return progress_is_cancelled(recording->progress) ? error_create("interrupted") : NULL;
}

void recording_forget_count(struct recording *recording);

// Fails only if it is cancelled. The recording outlives the profile.
MUST_CHECK struct error *recording_count(struct recording *recording,
                                         const struct count_request *request,
                                         struct profile *profile);
