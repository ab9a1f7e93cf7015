// Gives a selection a profile of its own, whose stacks have the shape that was asked for. No view
// needs to know. It shares all but its stacks and tallies with the counted profile, and each tally
// keeps its index and its cost.
#pragma once

#include "query/selection.h"

// Comes last in making a selection, which takes samples by their stacks as recorded.
void selection_reshape(struct selection *selection, const struct stack_shape *shape,
                       const struct stand_ins *stand_ins);
void reshaped_deinit(struct reshaped *reshaped);
