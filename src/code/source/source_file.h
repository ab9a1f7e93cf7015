// The source files that positions name: found as gdb finds them, read once, and split into lines.
#pragma once

#include "code/image/image.h"

struct source_file {
    const char *path;    // where it was found; NULL if it was not
    uint32_t line_count; // zero if it was not found
    bool is_archived;    // so `path` is not one of this machine
    bool is_left_out;    // of an archive, whose maker had it
    bool is_kept;        // the text is the recorder's copy, since the file has changed or gone
    bool is_shareable;   // as the recorder found then

    // NOTE_MISSING_SOURCE; or NOTE_STALE_SOURCE or NOTE_GUESSED_SOURCE when it may not be what was
    // compiled.
    struct image_problem problem;
};

// Whether there is text, and it may be the wrong one.
static inline bool source_file_is_doubted(const struct source_file *file)
{
    return file && file->path && file->problem.code;
}

// In a word: "found", "kept", "stale", "guessed" or "missing".
const char *source_file_state(const struct source_file *file);

// The files of one run. One thread uses them at a time.
struct source_files;

// Borrows `paths`.
struct source_files *source_files_create(const struct search_paths *paths);
void source_files_destroy(struct source_files *files);

// `name` is from a position or scope of `image`. Never NULL, and lives as long as `files`. Ask
// after the positions: a file that is too short for one of them is stale.
const struct source_file *source_files_find(struct source_files *files, struct image *image,
                                            const char *name);

// The same, but its length is judged by `line` alone: for use while other threads ask for
// positions.
const struct source_file *source_files_find_reaching(struct source_files *files,
                                                     struct image *image, const char *name,
                                                     uint32_t line);

// Without its line ending or a byte order mark, and otherwise as stored. The first line is 1; one
// that the file lacks is empty.
struct bytes source_file_line(const struct source_file *file, uint32_t number);

struct bytes source_file_content(const struct source_file *file);

// Puts a file into the archive that is being made, if it may be shared, and else the reason why
// not. The archive borrows the text from `files`.
void source_files_note(struct source_files *files, struct image *image, const char *name,
                       bool wants_text);
