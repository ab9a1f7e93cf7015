// What the name that a compiler gave a file says: where it may be today, and whose it is.
#pragma once

#include "base/arena.h"
#include "code/files/search_paths.h"

struct source_path {
    const char *path;
    bool is_guess; // only the end of the name agrees, so it may be an unrelated file
};

struct source_paths {
    struct source_path *items;
    size_t count, capacity;
};

struct source_query {
    const char *name;
    const char *directory; // the compiler's; may be NULL
    // The binary that names the file: where it was found, which may be NULL, and where it ran.
    const char *code_path, *recorded_path;
};

// Lists them best first, with their text in `arena`.
void source_paths_list(const struct search_paths *search, const struct source_query *query,
                       struct arena *arena, struct source_paths *paths);

// Whether a position's file belongs to the system, a compiler or a standard library.
bool source_is_system(const char *name);

// Whether a runtime made the name up for a script that is in no file, as "[eval]" or "node:fs".
bool source_has_no_file(const char *name);
