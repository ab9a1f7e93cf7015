// A directed graph over numbered nodes, and which of them dominate which.
#pragma once

#include "base/common.h"

struct arc {
    uint32_t from, to;
};

// The neighbours of node n are nodes[first[n]] up to nodes[first[n + 1]].
struct adjacency {
    uint32_t *first, *nodes;
};

// Keeps the order of the arcs. With `is_reversed`, a node's neighbours are its predecessors.
struct adjacency adjacency_from(uint32_t node_count, const struct arc *arcs, size_t arc_count,
                                bool is_reversed);
void adjacency_deinit(struct adjacency *adjacency);
#define SCOPED_ADJACENCY SCOPED(adjacency_deinit)

#define each_neighbour(neighbour, adjacency, node)                                                 \
    for (const uint32_t *(neighbour) = (adjacency)->nodes + (adjacency)->first[node];              \
         (neighbour) < (adjacency)->nodes + (adjacency)->first[(node) + 1]; (neighbour)++)

// What the entry does not reach, such as an exception handler, gets an entry of its own. Arcs from
// there into what was reached before are left out: they would enter every loop that they land in
// from the side.
struct digraph {
    uint32_t node_count;
    struct adjacency successors, predecessors;

    uint32_t *rank;      // in reverse postorder: outside cycles, arcs lead to higher ranks
    uint32_t *dominator; // the immediate one; NO_ID for an entry
    // Each node before those that it dominates, which directly follow it.
    uint32_t *tree_order, *tree_position, *tree_size;
};

void digraph_init(struct digraph *graph, uint32_t node_count, const struct arc *arcs,
                  size_t arc_count, uint32_t entry);
void digraph_deinit(struct digraph *graph);
#define SCOPED_DIGRAPH SCOPED(digraph_deinit)

// A node dominates itself.
static inline bool dominates(const struct digraph *graph, uint32_t above, uint32_t below)
{
    return graph->tree_position[below] - graph->tree_position[above] < graph->tree_size[above];
}
