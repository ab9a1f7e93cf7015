#include "profile/spaces/resolver.h"

// Takes in one layer of what lies at the address, and says whether that has an image.
static bool take(struct resolved_range *range, const struct mapping *mapping)
{
    range->doubts |= mapping ? mapping->doubts : 0;
    if (!mapping || mapping->image == NO_ID)
        return false;
    range->bias = mapping->bias;
    range->image = mapping->image;
    range->is_data = mapping->is_data;
    return true;
}

// A forked process has its parents' generated code as it was then, for all of its own life.
static void take_overlays(struct resolved_range *range, runtime_address address, uint64_t moment)
{
    for (const struct address_space *space = range->space; space; space = space->parent) {
        vector_each(overlay, &space->overlays) {
            struct validity validity = range->validity;
            bool is_found = take(range, address_space_find(*overlay, address, moment, &validity));
            range->validity.first_address = validity.first_address;
            range->validity.last_address = validity.last_address;
            if (space == range->space)
                range->validity = validity;
            if (is_found)
                return;
        }
        moment = space->forked_at;
    }
}

void resolver_fill(struct resolved_range *range, const struct address_space *space,
                   runtime_address address, uint64_t moment)
{
    *range = (struct resolved_range){.space = space,
                                     .validity = {.first_address = 0,
                                                  .last_address = UINT64_MAX,
                                                  .first_moment = 0,
                                                  .last_moment = UINT64_MAX},
                                     .bias = 0,
                                     .image = IMAGE_ID_UNMAPPED};
    const struct mapping *mapping = address_space_find(space, address, moment, &range->validity);
    if (!take(range, mapping) || mapping->has_no_file)
        take_overlays(range, address, moment);
}
