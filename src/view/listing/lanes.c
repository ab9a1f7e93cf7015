#include "view/listing/lanes.h"

#include "base/sort.h"
#include "base/vector.h"

#include <string.h>

static bool admit(const struct lane_claim *claim, uint8_t *crossings, uint32_t lane_limit)
{
    size_t length = claim->last - claim->first + 1;
    if (memchr(crossings + claim->first, (int)lane_limit, length))
        return false;
    for (size_t row = claim->first; row <= claim->last; row++)
        crossings[row]++;
    return true;
}

// Gives each claim in turn the innermost lane that is free, and says how many lanes that took.
static uint32_t fit(struct lane_claim *claims, struct sort_item *order, size_t count,
                    size_t row_count)
{
    sort_by_key(order, count);
    SCOPED_FREE uint16_t *taken = allocate(row_count, sizeof *taken); // a bit for each lane
    uint32_t lane_count = 0;
    for (size_t i = 0; i < count && lane_count <= MAX_LANES; i++) {
        struct lane_claim *claim = &claims[order[i].index];
        unsigned in_the_way = 0;
        for (size_t row = claim->first; row <= claim->last; row++)
            in_the_way |= taken[row];
        claim->lane = __builtin_ctz(~in_the_way);
        for (size_t row = claim->first; row <= claim->last; row++)
            taken[row] |= 1U << claim->lane;
        lane_count = MAXIMUM(lane_count, claim->lane + 1);
    }
    return lane_count;
}

uint32_t assign_lanes(struct lane_claim *claims, size_t count, size_t row_count,
                      uint32_t lane_limit)
{
    SCOPED_FREE uint8_t *crossings = allocate(row_count, sizeof *crossings);
    SCOPED_VECTOR VECTOR(struct sort_item) admitted = {0};
    for (uint32_t i = 0; i < count; i++) {
        claims[i].lane = NO_ID;
        if (admit(&claims[i], crossings, lane_limit))
            vector_push(&admitted, (struct sort_item){claims[i].last - claims[i].first, i});
    }
    uint32_t lane_count = fit(claims, admitted.items, admitted.count, row_count);
    if (lane_count <= lane_limit)
        return lane_count;

    // From the top down, no more lanes are needed than arrows cross one row.
    vector_each(item, &admitted)
        item->key = claims[item->index].first;
    return fit(claims, admitted.items, admitted.count, row_count);
}
