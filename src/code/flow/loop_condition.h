// Which tests of a loop come before its body. Leaving by one of those is no iteration.
#pragma once

#include "code/flow/loops.h"

struct loop_conditions {
    bool *is_condition; // for each block: it runs before the body of its innermost loop
    bool *steps_parent; // for each block: it begins an iteration of its innermost loop's parent
    bool *is_told;      // for each loop: lines say which blocks those are, and it is no guess
    bool *is_peeled;    // for each loop: a test in its body has a copy outside the loop
};

void loop_conditions_init(struct loop_conditions *conditions, const struct flow_graph *graph,
                          const struct loop_forest *forest, struct image *image);
void loop_conditions_deinit(struct loop_conditions *conditions);

static inline bool is_latch_of(const struct loop_forest *forest, const struct loop *loop,
                               uint32_t block)
{
    for (uint32_t i = 0; i < loop->latches.count; i++) {
        if (forest->members.items[loop->latches.first + i] == block)
            return true;
    }
    return false;
}
