// What all searches for files in one run share, and the searches of this machine by build-id.
//
// Every file that a search gives has been checked to be of the wanted build. The caller closes it.
#pragma once

#include "archive/contents.h"
#include "base/map.h"
#include "code/elf/elf_file.h"
#include "code/files/debuginfod.h"
#include "code/files/folder_index.h"
#include "code/files/origin.h"

#include <pthread.h>

#define SYSTEM_DEBUG_ROOT "/usr/lib/debug"

struct finder {
    const struct search_paths *paths;
    VECTOR(char *) debug_roots; // each --debug-dir, then /usr/lib/debug under --symfs and here
    char *cache;                // perf's build-id cache, or NULL
    struct folder_index *index;
    MAP(struct {
        struct kept_source key; // without its text
        uint64_t text;
    }) kept_sources;
    struct debuginfod debuginfod;

    // See code/files/find.h.
    struct archive_contents archived;           // of the archives among the inputs
    MAP(struct { uint64_t key; }) plain_inputs; // the numbers of the other inputs
    struct archive_contents *output;            // of the archive that is being made, or NULL

    pthread_mutex_t lock; // guards what follows
    VECTOR(struct mapped_file) mapped;
    VECTOR(struct recorded_kernel *) kernels;
    MAP(struct {
        const struct host *key;
        struct recorded_kernel *kernel;
    }) first_kernels;
};

// Borrows `paths`.
struct finder *finder_create(const struct search_paths *paths);
void finder_destroy(struct finder *finder);

// For each that an input carries.
void finder_add_kept_source(struct finder *finder, struct kept_source source);

static inline bool finder_has_archives(const struct finder *finder)
{
    return finder->archived.list.count;
}

struct wanted_file {
    struct bytes build_id;
    enum file_role role;
    const struct elf_file *other_than; // may be NULL
    const struct image_origin *origin; // if its offsets are to be applied to the file; else NULL
};

static inline struct bytes build_id_bytes(const struct build_id *id)
{
    return (struct bytes){id->bytes, id->size};
}

bool elf_file_is_build(const struct elf_file *file, struct bytes build_id);

// The file at this path, if it is the wanted one. Without a build-id any in the role is.
struct elf_file *finder_try(const struct wanted_file *wanted, const char *format, ...)
    PRINTF_LIKE(2);

// Looks in the .build-id folder of each debug root, and in perf's cache.
struct elf_file *finder_search(const struct finder *finder, const struct wanted_file *wanted);

// Looks under any name in each --debug-dir and in --symfs.
struct elf_file *finder_search_folders(const struct finder *finder,
                                       const struct wanted_file *wanted);

// Asks the debuginfod servers, if there are any.
struct elf_file *finder_download(struct finder *finder, const struct wanted_file *wanted);
