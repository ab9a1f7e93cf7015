// The ELF files in the folders that the user named, by build-id and whatever they are called.
#pragma once

#include "base/arena.h"
#include "base/build_id.h"
#include "base/once.h"
#include "code/files/search_paths.h"

struct indexed_file {
    struct build_id build_id;
    const char *path;
};

// A zeroed one has not been read.
struct folder_index {
    struct once once;
    VECTOR(struct indexed_file) files; // the shallowest first
    struct arena arena;
};

// Reads each --debug-dir and --symfs on the first call, from any thread. A large tree is read only
// in part, and the root folder not at all.
void folder_index_read(struct folder_index *index, const struct search_paths *paths);
void folder_index_deinit(struct folder_index *index);
