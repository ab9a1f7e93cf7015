// What the source adds to loops: which statement a loop came from, and whether one header serves
// two. Both rest on one fact: a `for` or `while` comes before all other tests that leave it.
#pragma once

#include "code/cycles.h"
#include "code/loops.h"

struct loop_survey {
    const struct flow_graph *flow;
    struct image *image;
    const struct loop_forest *forest;
};

// Sets the loop's statement and place.
void find_loop_statement(const struct loop_survey *survey, struct loop *loop);

// Whether an inner loop is only a short way round its parent, such as the one on which an `if` is
// skipped. Then its test is the loop statement of both, and ends both.
bool is_shortcut(const struct loop_survey *survey, const struct loop *loop);

// The context of group_latches_by_source. The digraph's first nodes are the blocks.
struct header_splitter {
    const struct flow_graph *flow;
    const struct digraph *graph;
    struct image *image;
    uint32_t *layer; // by node, all NO_ID between calls
};

void group_latches_by_source(void *splitter, uint32_t header, struct latch *latches, size_t count);
