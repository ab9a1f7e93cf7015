// The places where files are kept by build-id, and what else the images of one run share.
//
// Every file that a search gives has been checked to be of the wanted build. The caller closes it.
#pragma once

#include "base/map.h"
#include "code/elf/elf_file.h"
#include "code/files/debuginfod.h"
#include "code/files/folder_index.h"
#include "code/image/image.h"

#include <pthread.h>

struct finder {
    const struct search_paths *paths;
    VECTOR(char *) debug_roots; // each --debug-dir, then /usr/lib/debug under --symfs and here
    char *cache;                // perf's build-id cache, or NULL
    struct folder_index *index;

    pthread_mutex_t lock;
    VECTOR(struct recorded_kernel *) kernels;
    MAP(struct {
        const struct host *key;
        struct recorded_kernel *kernel;
    }) first_kernels;
};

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
struct elf_file *finder_download(const struct wanted_file *wanted);
