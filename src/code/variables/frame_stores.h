// For each word of the stack frame, all the values that a function stores in it, in no order.
//
// The value graph follows only a few slots, and forgets those that a callee could change. But if
// every store puts the same pointer in a word, that is enough to name what a load finds there.
#pragma once

#include "code/variables/holdings.h"

struct frame_stores {
    uint32_t *words; // for each instruction, the word that it loads or NO_ID

    // For each word. NO_VALUE stands for what is written by halves or through its address.
    struct adjacency values;
};

void frame_stores_init(struct frame_stores *stores, const struct holdings *holdings);
void frame_stores_deinit(struct frame_stores *stores);
