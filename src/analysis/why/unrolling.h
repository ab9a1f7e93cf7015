// How many iterations of the source's loop one iteration of the machine's does.
#pragma once

#include "analysis/why/evidence.h"

// An instruction of the spot whose address moves by a known step, which is not zero.
struct moving_access {
    uint32_t instruction;
    int64_t step;
    uint32_t stream; // the first of those that move with it, close by
    int64_t offset;  // from that one
};

typedef VECTOR(struct moving_access) moving_list;

// In order of address.
void find_moving_accesses(struct evidence *evidence, moving_list *moving);

// Sets the spot's `unrolling`, to zero if the code does not tell, and its `lanes`.
void find_unrolling(struct evidence *evidence, const moving_list *moving);

// Whether two instructions were compiled from one piece of source. False where there are no lines.
bool have_same_source(const struct evidence *evidence, uint32_t a, uint32_t b);
