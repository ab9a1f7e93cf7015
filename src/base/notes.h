// Everything that makes an answer less than whole is told in a note. A zeroed list is empty.
#pragma once

#include "base/note_codes.h"
#include "base/vector.h"

#define NO_SAMPLES_REMEDY                                                                          \
    "record for longer, or at a higher frequency (-F); if the program was waiting, add --off-cpu"

struct note {
    const char *code; // from note_codes.h
    char *message;    // one line: what is wrong and what to do about it
    uint64_t samples; // how many it affects; zero where that is unknown
    uint64_t among;   // how many the part of the answer that it is about has; zero for all of it
    bool is_beyond_remedy; // such as the source of the C library
};

struct notes {
    struct note *items;
    size_t count, capacity;
};

// A message about one file begins with "FILE: ", by which those on several files are merged.
struct note *notes_add(struct notes *notes, const char *code, uint64_t samples, const char *format,
                       ...) PRINTF_LIKE(4);

// Adds a note unless one has its message already. That one then gains the samples, if it is not
// among the first `settled_count`.
struct note *notes_merge(struct notes *notes, size_t settled_count, const char *code,
                         uint64_t samples, const char *message);

// The first with that code, or NULL.
const struct note *notes_find(const struct notes *notes, const char *code);

void notes_add_all(struct notes *notes, const struct notes *more);
void notes_deinit(struct notes *notes);
#define SCOPED_NOTES SCOPED(notes_deinit)
