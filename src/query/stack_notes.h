// What a selection's stacks cannot show, as notes.
#pragma once

#include "query/selection.h"

#define HOW_TO_RECORD_STACKS                                                                       \
    "record with -g (in perf, with --call-graph dwarf for code without frame pointers)"

// Adds nothing for a profile that was counted without BY_STACK.
void selection_add_stack_notes(const struct selection *selection, struct notes *notes);
