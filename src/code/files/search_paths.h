// Where the user said to look for files.
#pragma once

#include "base/vector.h"

// Source files that were compiled in the folder `from` are now in `to`.
struct source_map {
    const char *from, *to;
};

// A perf map, .map.asm or jitdump.
struct chosen_jit_file {
    int32_t pid; // -1 where the user did not say whose it is
    const char *path;
};

struct search_paths {
    const char *symfs;
    VECTOR(const char *) debug_dirs;
    const char *kallsyms;
    const char *vmlinux;
    VECTOR(struct source_map) source_maps;
    VECTOR(struct chosen_jit_file) jit_files;
};
