// The nested cycles of a directed graph, after Sreedhar, Gao and Lee.
//
// Going up the dominator tree, a node heads the cycle of the arcs that come back to it from below.
// Where several nodes with the same immediate dominator lead to each other, they make an
// irreducible cycle. Whatever was found before and lies on the way becomes an inner cycle.
#pragma once

#include "base/vector.h"
#include "code/flow/digraph.h"

struct cycle {
    uint32_t header; // of an irreducible one, the entry that is reached first
    uint32_t parent; // a later cycle, or NO_ID
    bool is_irreducible;
};

struct cycles {
    struct cycle *items;
    size_t count, capacity;
    uint32_t *innermost; // by node, or NO_ID
};

// A node with an arc back to a header.
struct latch {
    uint32_t node;
    bool closes_cycle; // with those before it, it makes a cycle inside that of the later ones
};

// Lets a header with several latches have several cycles. It may reorder the latches.
struct latch_grouper {
    void (*group)(void *context, uint32_t header, struct latch *latches, size_t count);
    void *context;
};

// `grouper` may be NULL.
struct cycles cycles_find(const struct digraph *graph, const struct latch_grouper *grouper);

// Gives what some inner cycles hold to their parents, and numbers the rest anew.
void cycles_dissolve(struct cycles *cycles, uint32_t node_count, const bool *is_dissolved);

void cycles_deinit(struct cycles *cycles);
