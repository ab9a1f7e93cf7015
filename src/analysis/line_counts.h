// How often each source line ran, as LLVM's sample profiles tell it.
//
// The counts form a tree. At the top are the real functions. Under a function are its lines, and
// the functions that were inlined into it; under a line, the functions that it called. Lines count
// from the first of their function, so a profile outlives edits elsewhere in the file.
#pragma once

#include "query/selection.h"

enum line_node_kind {
    NODE_LINE,
    NODE_TARGET,
    NODE_FUNCTION,
};

struct line_node {
    struct line_node_key {
        const char *name; // raw; NULL for a line
        uint32_t parent;  // NO_ID for a real function
        uint32_t kind;
        uint32_t offset, discriminator; // of a line, or of the call that was inlined
    } key;
    uint64_t count;   // of a function, the sum of its lines and what it inlined
    uint64_t entries; // of a real function

    // A line is as hot as its hottest instruction, but static functions of one name add up.
    uint32_t last_function;
    uint64_t last_count;
};

// A zeroed one is empty.
struct line_counts {
    MAP(struct line_node) nodes; // each after its parent
    struct string_pool names;
    uint64_t unplaced_samples; // in functions without code or debug information
};

// Recorded branches say how often each instruction ran. Without them, all in a block are taken to
// have run alike, and its count is its samples per hundred instructions.
void line_counts_init(struct line_counts *counts, const struct selection *selection);
void line_counts_deinit(struct line_counts *counts);
