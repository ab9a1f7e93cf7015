// A small directed graph in layers, so that all edges but those that close a cycle lead down.
#pragma once

#include "base/vector.h"

enum {
    MAX_LAYERED_NODES = 64
};

// A node, or a point at which a long edge crosses a layer.
struct slot {
    uint32_t layer, order; // from the top, and from the left
};

// Between slots. It leads to the very next layer, or else closes a cycle.
struct layered_edge {
    uint32_t from, to;
};

struct layers {
    VECTOR(struct slot) slots; // the nodes come first
    VECTOR(struct layered_edge) edges;
};

// Bit `b` of `successors[a]` is an edge from a to b. All that node zero leads to lies below it.
void layers_init(struct layers *layers, const uint64_t *successors, uint32_t node_count);
void layers_deinit(struct layers *layers);
