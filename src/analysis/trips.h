// How often each loop of a function was entered, and how often it went round.
#pragma once

#include "analysis/executions.h"

// Fills in the executions' loops from their instructions and edges.
void count_trips(struct executions *executions, uint32_t image, const struct flow_graph *graph,
                 const struct loop_forest *forest);

// NO_ID unless the location is in the graph, which is of that image.
static inline uint32_t instruction_at_location(const struct flow_graph *graph, uint32_t image,
                                               const struct location *location)
{
    return location->image == image ? flow_instruction_at(graph, location->address) : NO_ID;
}
