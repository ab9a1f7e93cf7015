// What a selection's stacks cannot show, as notes.
#pragma once

#include "query/selection.h"

static inline const char *how_to_get_stacks(const struct event *event)
{
    return event->is_counted
               ? "use the samples of `hotloop record`, or count the calls with `hotloop branches`"
               : "record with -g (in perf, with --call-graph dwarf for code without frame "
                 "pointers)";
}

// Adds nothing for a profile that was counted without BY_STACK.
void selection_add_stack_notes(const struct selection *selection, struct notes *notes);
