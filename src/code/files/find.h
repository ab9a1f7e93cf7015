// The one way to find a file that a recording depends on. It has three steps:
//
//   1. Recall: take what the archives among the inputs hold for the file's key.
//   2. Search this machine, if the archives have nothing and that is allowed.
//   3. Note the result, if an archive is being made.
//
// So a new kind of file needs only a name in archive/manifest.h and a search of this machine.
// Any thread may find files.
#pragma once

#include "code/files/finder.h"

struct elf_request {
    struct manifest_key key;
    const char *expected_path; // under which an archive lists it as missing; may be NULL

    // Each gives NULL if there is no file that will do. Without `open_archived` any will.
    struct elf_file *(*search)(void *context);
    struct elf_file *(*open_archived)(void *context, const struct manifest_entry *entry);
    void *context;

    // Nothing shows yet that the file is the wanted one, so it must not leave this machine.
    bool is_unverified;
};

// The content of the file must stay mapped until the archive is written.
struct elf_file *find_elf(struct finder *finder, const struct elf_request *request);

// For a file that can be at one path only. The finder keeps it mapped. False and errno if it fails.
bool find_at_path(struct finder *finder, struct manifest_key key, const char *path,
                  struct bytes *content);

// The single steps, for files that are judged between them.

// NULL if the archives have no such entry.
const struct manifest_entry *find_recall(const struct finder *finder, struct manifest_key key);

// NULL if `entry` is, or if it holds no ELF file. The caller closes it.
struct elf_file *open_archived_elf(const struct manifest_entry *entry);

// An archive is meant to give the same answers anywhere, so this machine is searched only if the
// user gave a path for this kind of file, or if the file is for an input that is no archive.
bool find_may_search(const struct finder *finder, struct manifest_key key);

// These do nothing unless an archive is being made. They borrow the content. `file` may be NULL.
void find_note(struct finder *finder, struct manifest_entry entry);
void find_note_elf(struct finder *finder, struct manifest_entry entry, const struct elf_file *file);

// The key of a file that belongs to the image with the key `image`.
static inline struct manifest_key file_key(struct manifest_key image, const char *kind,
                                           const char *name)
{
    image.kind = kind;
    image.name = name;
    return image;
}
