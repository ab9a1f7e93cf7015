// Where the memory accesses of a spot go.
#pragma once

#include "analysis/why/evidence.h"

// Fills in the evidence's `accesses`, and the spot's with its unrolling.
void measure_accesses(struct evidence *evidence);

// The chain on which a load's result becomes the next address, or NULL.
const struct chain *chasing_chain(const struct evidence *evidence);

static inline uint32_t line_size_of(const struct evidence *evidence)
{
    return evidence->machine->line_size ? evidence->machine->line_size : CACHE_LINE;
}
