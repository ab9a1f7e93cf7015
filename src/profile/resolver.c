#include "profile/resolver.h"

void resolver_fill(struct resolved_range *range, const struct address_space *space,
                   runtime_address address, uint64_t moment)
{
    *range = (struct resolved_range){space, {0, UINT64_MAX, 0, UINT64_MAX}, 0, IMAGE_ID_UNMAPPED};
    const struct mapping *mapping = address_space_find(space, address, moment, &range->validity);
    if (mapping && mapping->image != NO_ID) {
        range->bias = mapping->bias;
        range->image = mapping->image;
        range->doubts = mapping->doubts;
    }
}
