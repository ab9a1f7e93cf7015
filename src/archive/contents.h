// The entries of an archive in memory, with the content of their files.
//
// An archive holds the results of searches for files, including the verdicts that depended on the
// machine that made it. So it stays readable however later releases search. See code/files/find.h.
#pragma once

#include "archive/manifest.h"
#include "base/file.h"

#include <pthread.h>

#define NOT_ARCHIVED "is not in the archive"
#define LEFT_OUT "left out of the archive: " // between a path and the reason

// A zeroed one is empty.
struct archive_contents {
    manifest_entries list;
    struct arena arena;
    pthread_mutex_t lock;               // for adding
    VECTOR(struct mapped_file) storage; // content that nothing else owns
};

void archive_contents_deinit(struct archive_contents *contents);

// Copies the strings and borrows the content. Any thread may add.
void archive_contents_add(struct archive_contents *contents, struct manifest_entry entry);

// Takes over `copy`, which replaces an input and all its parts.
void archive_contents_redact(struct archive_contents *contents, uint32_t input,
                             struct mapped_file copy);

// Orders the entries by key, and among equals puts first those with content.
void archive_contents_sort(struct archive_contents *contents);

// Among sorted entries: the first with this key, and the next, from a further archive. Else NULL.
const struct manifest_entry *archive_contents_find(const struct archive_contents *contents,
                                                   struct manifest_key key);
const struct manifest_entry *archive_contents_next(const struct archive_contents *contents,
                                                   const struct manifest_entry *previous);
