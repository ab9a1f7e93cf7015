// What the source adds to loops: which statement a loop came from, and whether one header serves
// two. Both rest on one fact: a `for` or `while` comes before all other tests that leave it.
#pragma once

#include "code/cycles.h"
#include "code/loops.h"

// Sets the loop's statement and position.
void find_loop_statement(const struct flow_graph *graph, const struct loop_locator *locator,
                         const struct loop_forest *forest, struct loop *loop);

// The context of group_latches_by_source. The digraph's first nodes are the blocks.
struct header_splitter {
    const struct flow_graph *flow;
    const struct digraph *graph;
    const struct loop_locator *locator;
    uint32_t *layer; // by node, all NO_ID between calls
};

void group_latches_by_source(void *splitter, uint32_t header, struct latch *latches, size_t count);
