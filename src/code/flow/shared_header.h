// gcc often gives two nested loops one header. The tests that leave them tell them apart: the outer
// loop's comes earlier in the source than any that leaves the inner one.
//
//     1   while (more()) {         both tests jump back to the code of line 3,
//     2       do                   and line 1's belongs to the outer loop
//     3           step();
//     4       while (busy());
//     5   }
#pragma once

#include "code/flow/cycles.h"
#include "code/flow/flow.h"

// The context of group_latches_by_source. The digraph's first nodes are the blocks.
struct header_splitter {
    const struct flow_graph *flow;
    const struct digraph *graph;
    struct image *image;
    uint32_t *layer; // by node, all NO_ID between calls
};

void group_latches_by_source(void *context, uint32_t header, struct latch *latches, size_t count);
