// Leaving frames out of the locations that they belong to.
#pragma once

#include "query/selection.h"

// Takes from the selection's frames those that are hidden, and inlined calls that are recursive if
// those are to be folded. Gives for each location whether all its frames are hidden. Such a
// location keeps them, since it will be on no stack. Free it.
bool *selection_hide_frames(struct selection *selection, const struct stack_shape *shape);
