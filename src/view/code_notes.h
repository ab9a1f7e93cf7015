// Notes on what views of code could not get: instructions, lines, source. Many functions share one
// cause, so each message is kept once and its samples add up.
#pragma once

#include "base/notes.h"
#include "code/image/image.h"
#include "code/source/source_file.h"

struct code_notes {
    struct notes *notes;
    size_t first_own;       // those before it are about the whole selection
    uint64_t shown_samples; // see code_notes_add_shown
};

static inline struct code_notes code_notes_after(struct notes *notes)
{
    return (struct code_notes){notes, notes->count};
}

// Does nothing if there is no problem, or if a note on the whole selection tells of it.
void code_notes_add(struct code_notes *code_notes, const struct image *image,
                    struct image_problem problem, uint64_t samples);

// For a source file of the image. It may be NULL.
void code_notes_add_source(struct code_notes *code_notes, const struct image *image,
                           const struct source_file *source, uint64_t samples);

// For a view of some functions only, whose notes are weighed against the samples of those. Call it
// after the notes on each.
void code_notes_add_shown(struct code_notes *code_notes, uint64_t samples);

// For an image whose lines were asked for, unless its code is missing too.
void code_notes_add_lines(struct code_notes *code_notes, struct image *image, uint64_t samples);
