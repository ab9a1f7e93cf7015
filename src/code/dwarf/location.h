// Where code came from in the source: a position, within a chain of inlined calls. These are
// DWARF's notions, and Go's table and jitdumps are read into them too.
#pragma once

#include "base/common.h"

enum {
    MD5_BYTES = 16
};

// All zero where nothing is known. Code that belongs to no one line has a file and line zero.
struct source_position {
    const char *file;
    uint32_t line, column, discriminator;
    bool is_system; // see source_is_system
};

// A real function, or one copy of a function that was inlined. The same copy has the same pointer.
struct debug_scope {
    const struct debug_scope *caller; // what it was inlined into; NULL for the real function
    struct source_position call;      // where in the caller
    uint32_t depth;                   // how many callers it has
    uint64_t id;                      // not zero, unique in the image, the same in every run
};

struct debug_names {
    const char *name;           // as in the source, without namespace or class; may be NULL
    const char *linkage_name;   // mangled; NULL where there is none, as in C
    const char *qualified_name; // only where there is none: `name` with its namespace and class
    uint64_t instance;          // tells apart those that differ only in a lambda; otherwise zero
};

struct debug_location {
    struct source_position position; // in the innermost scope
    const struct debug_scope *scope; // the innermost; NULL where no function is described
};

// What is known of a source file besides its name.
struct source_origin {
    const char *directory; // in which it was compiled; may be NULL
    const uint8_t *md5;    // of its content then; may be NULL
    uint32_t highest_line; // among the positions that were given out so far
};

enum debug_detail {
    DEBUG_LINES,
    DEBUG_INLINING, // and lines
    DEBUG_NAMES,    // of scopes, and all the above
    DEBUG_VARIABLES // the same
};

static inline uint32_t inlining_depth(struct debug_location location)
{
    return location.scope ? location.scope->depth : 0;
}

// The call that `location` was inlined at.
static inline struct debug_location caller_location(struct debug_location location)
{
    return (struct debug_location){location.scope->call, location.scope->caller};
}

// The same location as the function `depth` calls deep sees it; the real one is at zero.
static inline struct debug_location location_seen_from(struct debug_location location,
                                                       uint32_t depth)
{
    while (inlining_depth(location) > depth)
        location = caller_location(location);
    return location;
}

// Both may lie far from the code's own unit, so they are read only when they are asked for.
struct source_position debug_scope_declaration(const struct debug_scope *scope);
struct debug_names debug_scope_names(const struct debug_scope *scope);

// Finds the dwz file that the types of the scope's variables may lie in, as an archive needs.
void debug_scope_find_types(const struct debug_scope *scope);

// Such as "<u8>", if the demangled `name` lacks them, as Rust's do. Otherwise NULL.
const char *debug_scope_type_arguments(const struct debug_scope *scope, const char *name);

// The name to demangle and show, or NULL.
static inline const char *debug_scope_raw_name(const struct debug_scope *scope)
{
    struct debug_names names = debug_scope_names(scope);
    return names.linkage_name ? names.linkage_name : names.qualified_name;
}
