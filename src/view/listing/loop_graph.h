// The flow graph of one loop, laid out. In a large loop each inner loop is a single node. If that
// leaves too many, only the hottest remain, each with the shortest way to it from the header.
#pragma once

#include "view/listing/layers.h"
#include "view/listing/listing.h"

struct graph_node {
    uint32_t inner_loop;     // that it stands for; NO_ID if it is one block
    uint32_t first, hottest; // instructions
    uint32_t instruction_count;
    struct cost cost; // in the analysis's ranking column
    bool exits;       // control can leave the loop from here
};

struct loop_graph {
    VECTOR(struct graph_node) nodes; // the header first
    uint32_t left_out_count;
    struct layers layers;
};

void loop_graph_init(struct loop_graph *graph, const struct listing *listing, uint32_t loop);
void loop_graph_deinit(struct loop_graph *graph);
