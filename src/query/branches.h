// The branches that a selection is about.
#pragma once

#include "query/selection.h"

// Those of one series count: the first that has any, of those asked for if any were. Counts
// from Callgrind go with every event.
struct branch_choice {
    const struct selection *selection;
    uint32_t series; // NO_ID if there is none
    bool is_exact;   // they come from a trace or from Callgrind, and not from samples
    bool has_runs;   // the hardware left no kind of branch out
};

struct branch_choice selection_branches(const struct selection *selection);

static inline bool branch_choice_takes(const struct branch_choice *choice, uint32_t event)
{
    return choice->series != NO_ID && choice->selection->series_of_event[event] == choice->series;
}

typedef VECTOR(struct branch_edge) edge_list;

// Appends the edges from some consecutive locations, with the variants of an event added up.
void branch_choice_edges(const struct branch_choice *choice, uint32_t first_location,
                         uint32_t end_location, edge_list *edges);

// The index of the first run that begins at a location or after it.
size_t profile_first_run(const struct profile *profile, uint32_t location);
