// The seam between searches for files and archives.
//
// A search first asks what the archives among the inputs hold, and looks on this machine only if
// it may. While an archive is being made, it then notes what it came to. So an archive holds the
// results of searches, with the verdicts that depended on the machine that made it, and stays
// readable however later releases search.
#pragma once

#include "base/clock.h"
#include "base/file.h"
#include "code/elf/elf_file.h"
#include "code/image/image.h"
#include "format/manifest.h"

#include <pthread.h>

#define NOT_ARCHIVED "is not in the archive"
#define LEFT_OUT "left out of the archive: " // between a path and the reason

// A zeroed one is empty.
struct findings {
    finding_list list;
    struct arena arena;
    pthread_mutex_t lock;               // for noting
    VECTOR(struct mapped_file) storage; // the content of unpacked archives
    bool is_sealed;                     // every input is from an archive
};

void findings_deinit(struct findings *findings);

// Orders them by key, and among equals puts first those with content. Recalling needs that.
void findings_sort(struct findings *findings);

int finding_key_compare(const struct finding_key *a, const struct finding_key *b);

// The key for something that belongs to an image. Its strings live as long as the image and `name`.
struct finding_key finding_key_of(const struct image *image, const char *kind, const char *name);

// What the archives say, or NULL. `findings_recall_next` gives what a further archive says.
const struct finding *findings_recall(const struct search_paths *paths, struct finding_key key);
const struct finding *findings_recall_next(const struct search_paths *paths,
                                           const struct finding *previous);

// The ELF file that the archives hold for this key, or NULL. The caller closes it.
struct elf_file *findings_recall_elf(const struct search_paths *paths, struct finding_key key);

// Whether what the archives lack of this kind may be looked for on this machine: only if the user
// gave a path for it, or if an input is no archive.
bool findings_may_search(const struct search_paths *paths, const char *kind);

// Does nothing unless an archive is being made. Copies the strings and borrows the content. Any
// thread may note.
void findings_note(const struct search_paths *paths, struct finding finding);

// Gives a finding the path, time and content of a file, which may be NULL.
struct finding finding_with_elf(struct finding finding, const struct elf_file *file);

static inline struct timespec finding_time(const struct finding *finding)
{
    return (struct timespec){(time_t)(finding->modified / SECOND),
                             (long)(finding->modified % SECOND)};
}
