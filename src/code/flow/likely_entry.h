// Saved code can lack its beginning, and loops nest differently when entered somewhere else. The
// test that ends all looping belongs to the outermost loop, so entering there keeps them in order.
//
//     A: inner body; jne A
//     B: outer step; je return     entering here makes A's loop lie inside B's
//     C: inner set-up; jmp A
#pragma once

#include "code/flow/digraph.h"
#include "code/flow/loops.h"

// The block to enter at, given the loops as seen from the first one. NO_ID if those will do.
uint32_t likely_entry_block(const struct flow_graph *flow, const struct digraph *graph,
                            const struct loop_forest *forest, const struct image *image);
