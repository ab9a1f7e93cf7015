// The listings of many subjects, made side by side a batch at a time, so that few are held at once.
#pragma once

#include "view/listing/subjects.h"

struct listing_series {
    struct annotator annotator;
    const subject_list *subjects;
    size_t next_subject;
    struct code_notes notes;
    VECTOR(struct listing) made;

    // Of the batch, what was not listed before. A function brings its cold parts and they bring
    // it, and two functions can share one.
    VECTOR(struct listing *) listings;
    VECTOR(struct listing_part {
        const struct listing *listing;
        const struct flow_part *part;
    }) parts;
    MAP(struct {
        struct listed_code {
            const char *inlined, *loop;
            uint64_t image, start;
        } key;
    }) listed;
};

// Borrows `subjects` and `notes`.
void listing_series_init(struct listing_series *series, const struct selection *selection,
                         struct listing_settings settings, const subject_list *subjects,
                         struct notes *notes);
void listing_series_deinit(struct listing_series *series);

// Adds the notes of the present batch, as it is arranged, and makes the next. False if there is
// none.
bool listing_series_advance(struct listing_series *series);
