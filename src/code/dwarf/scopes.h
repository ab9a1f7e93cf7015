// The functions and inlined calls of one unit.
//
// One walk over its entries notes where each is and what it covers. Call sites are read only
// for those that an address leads to, and names, which may lie in other units and files, on
// request.
#pragma once

#include "code/dwarf/split.h"

enum {
    MAX_INLINING_DEPTH = 512 // the work for a sample can grow with its square
};

struct scope_entry {
    uint64_t offset; // in the unit
    uint32_t caller; // NO_ID for a real function
    uint32_t depth;
    const struct debug_scope *_Atomic scope;
};

struct unit_scopes {
    struct dwarf_unit *unit; // the one with the entries
    struct dwarf_unit *split;
    uint64_t first_id;
    VECTOR(struct scope_entry) entries; // each before those inside it
    struct range_table ranges;

    pthread_mutex_t lock; // guards making scopes, and filling them in
    struct arena arena;
    MAP(struct {
        struct dwarf_reference key; // a declaration
        const char *name;
    }) qualified_names;
};

// `unit` is one of its file's `units`.
struct unit_scopes *unit_scopes_create(struct dwarf_unit *unit, struct split_files *files);

// Accepts NULL.
void unit_scopes_destroy(struct unit_scopes *scopes);

// The innermost, or NULL. Any thread may ask.
const struct debug_scope *unit_scopes_find(struct unit_scopes *scopes, code_address address);

// Its unit is NULL for a scope that no DWARF describes.
struct dwarf_reference debug_scope_entry(const struct debug_scope *scope);

// A scope that no DWARF describes. It borrows `name`.
const struct debug_scope *debug_scope_create(struct arena *arena, struct debug_scope scope,
                                             const char *name, struct source_position declaration);
