// What the name that a compiler gave a file says: where it may be today, and whose it is.
#pragma once

#include "base/arena.h"
#include "code/image/image.h"

struct source_path {
    const char *path;
    bool is_guess; // only the end of the name agrees, so it may be an unrelated file
};

struct source_paths {
    struct source_path *items;
    size_t count, capacity;
};

// Lists them best first, with their text in `arena`. `directory`, the compiler's, may be NULL.
void source_paths_list(const struct search_paths *search, const struct image *image,
                       const char *name, const char *directory, struct arena *arena,
                       struct source_paths *paths);

// Whether a position's file belongs to the system, a compiler or a standard library.
bool source_is_system(const char *name);
