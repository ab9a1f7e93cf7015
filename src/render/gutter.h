// The arrows at the left of a listing.
#pragma once

#include "render/line.h"
#include "view/listing/listing.h"

static inline size_t gutter_width(const struct listing *listing)
{
    return listing->lane_count ? 2 * listing->lane_count + 2 : 0;
}

// Arrows that lead to the row `lit_target` light up.
void draw_gutter(const struct listing *listing, uint32_t row, uint32_t lit_target,
                 struct line *line);
