// Choosing samples by what is on their stacks.
#pragma once

#include "query/selection.h"

// Sets which tallies the selection takes, if the request has patterns.
void selection_focus(struct selection *selection, const struct selection_request *request);

// For each stack, the bits that any of its locations has in `of_location`. Free it.
uint8_t *gather_along_stacks(const struct profile *profile, const uint8_t *of_location);

// Fails if a focused pattern fits nothing.
MUST_CHECK struct error *selection_check_focus(const struct selection *selection);
