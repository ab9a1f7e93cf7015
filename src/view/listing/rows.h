// What the parts that arrange a listing share.
#pragma once

#include "view/listing/listing.h"

// Appends a row with no costs yet. The pointer lasts until the next is added.
struct listing_row *add_row(struct listing *listing, enum row_kind kind, uint32_t instruction);

static inline struct cost *last_row_costs(const struct listing *listing)
{
    return listing_row_costs(listing, listing->rows.count - 1);
}

// Whether any of these costs, one for each column, is large enough for its code not to be folded.
bool is_warm(const struct listing *listing, const struct cost *costs);

void add_loop_title(struct listing *listing, uint32_t loop, uint32_t instruction);

void arrange_code(struct listing *listing);
void connect_branches(struct listing *listing);
void arrange_source(struct listing *listing);
