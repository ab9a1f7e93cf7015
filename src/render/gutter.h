// The arrows at the left of a listing.
#pragma once

#include "render/line.h"
#include "view/listing/navigation.h"

// The spare lane lies next to the code. It holds those of the highlight's branches that have no
// arrow, and is kept free so that nothing shifts when they come and go.
void draw_gutter(const struct listing *listing, uint32_t row, const struct highlight *highlight,
                 bool has_spare_lane, struct line *line);
