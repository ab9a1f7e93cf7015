// How many iterations of the source's loop one iteration of the machine's does.
#pragma once

#include "analysis/why/streams.h"

// Sets the spot's `unrolling`, to zero if the code does not tell, and its `lanes`.
void find_unrolling(struct evidence *evidence, const moving_list *moving);

// Whether two instructions were compiled from one piece of source. False where there are no lines.
bool have_same_source(const struct evidence *evidence, uint32_t a, uint32_t b);
