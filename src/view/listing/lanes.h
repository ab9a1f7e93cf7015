// Fitting arrows into a gutter of a few lanes, so that no two share a cell.
#pragma once

#include "base/common.h"

struct lane_claim {
    uint32_t first, last; // rows
    uint32_t lane;        // zero is next to the code; NO_ID if there was no room
};

// Claims are in order of importance, and one is never dropped to make room for a later one. Short
// arrows get the inner lanes, so that nested loops look nested. Gives the number of lanes used.
uint32_t assign_lanes(struct lane_claim *claims, size_t count, size_t row_count,
                      uint32_t lane_limit);

enum {
    MAX_LANES = 8
};
