// Local labels as gas has them: "1b" is the nearest "1:" at or above a branch, "1f" the nearest
// below it. Numbers are reused, so that they stay small and a tight loop reads "0: ... jne 0b".
#pragma once

#include "base/common.h"

struct label {
    uint32_t row;
    uint32_t first, last; // the rows from its first to its last mention, its own included
    uint32_t number;
};

// Numbers labels, which are in order of their rows, so that each mention resolves to its own.
void number_labels(struct label *labels, size_t count);
