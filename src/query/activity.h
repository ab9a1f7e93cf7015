// When a selection's samples were taken, and by whom.
#pragma once

#include "query/selection.h"

// Divides the profile's span of time into `count` equal parts, and gives how busy the first series
// was in each, from 0 to 1 for the busiest. Needs a count BY_TIME. Free it.
double *selection_activity(const struct selection *selection, size_t count);

// The time that some of these parts cover.
struct time_span activity_parts(const struct activity *activity, size_t first, size_t last,
                                size_t count);

// The context in which a function cost most; NO_ID if it cost nothing. With NO_ID for the function,
// all of them count.
uint32_t selection_busiest_context(const struct selection *selection, uint32_t function);
