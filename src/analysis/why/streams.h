// The accesses of a loop that move by a known step, grouped by the data that they go through.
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
