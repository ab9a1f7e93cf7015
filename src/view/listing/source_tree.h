// A function's cost by source line. Under each line hang the calls that were inlined there, and
// under each of those the callee's lines. Copies of one call on one line are one node.
#pragma once

#include "view/listing/listing.h"

struct source_node {
    struct source_key {
        const char *name; // of a call the callee's, pooled; of a line its file, or NULL if unknown
        uint32_t parent;
        uint32_t line; // zero for a call
    } key;
    uint32_t first_child, next_sibling; // lines in order of file and number; calls by cost
    uint32_t hottest;                   // instruction
    bool is_toggled; // of a line: its calls are open if they would be closed, and the reverse
};

enum {
    ROOT_NODE = 0 // the call that is the function itself
};

struct source_tree {
    MAP(struct source_node) nodes;
    VECTOR(struct cost) costs; // for each node and series, with all beneath it
    uint32_t *line_of;         // for each instruction the innermost line, or NO_ID
    uint32_t *statement_of;    // for each loop its line, or NO_ID if that is outside the subject
    bool is_unfolded;
};

struct source_tree *source_tree_create(const struct listing *listing);

// NO_ID for a line of the function itself.
static inline uint32_t source_tree_calling_line(const struct source_tree *tree, uint32_t line)
{
    return tree->nodes.items[tree->nodes.items[line].key.parent].key.parent;
}

// Accepts NULL.
void source_tree_destroy(struct source_tree *tree);

bool source_tree_toggle(struct source_tree *tree, const struct listing_row *row);
