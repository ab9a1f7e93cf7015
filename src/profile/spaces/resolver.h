// Turns run-time addresses into places in images. Each worker has its own, for the cache.
#pragma once

#include "format/sample.h"
#include "profile/spaces/timeline.h"

struct place {
    image_offset offset;
    uint32_t image;
    uint32_t doubts;
};

// A sample, and where it was taken.
struct located_sample {
    const struct sample *sample;
    const struct timeline *timeline;
    const struct address_space *space; // of its thread
    struct place place;
    struct bytes code; // at that place, if the recorder has read it from the process
};

enum {
    RESOLVER_CACHE_BITS = 8,
    RESOLVER_REGION_BITS = 16 // addresses this close are likely to be in one mapping
};

struct resolver {
    struct resolved_range {
        const struct address_space *space;
        struct validity validity;
        uint64_t bias;
        uint32_t image;
        uint16_t doubts;
        bool is_data;
    } cache[1 << RESOLVER_CACHE_BITS];
};

void resolver_fill(struct resolved_range *range, const struct address_space *space,
                   runtime_address address, uint64_t moment);

// What `space` holds at and around an address. Valid until the next lookup.
static ALWAYS_INLINE const struct resolved_range *resolver_range(struct resolver *resolver,
                                                                 const struct address_space *space,
                                                                 runtime_address address,
                                                                 uint64_t moment)
{
    uint64_t hash = hash_step((uintptr_t)space, address >> RESOLVER_REGION_BITS);
    struct resolved_range *range = &resolver->cache[hash >> (64 - RESOLVER_CACHE_BITS)];
    const struct validity *valid = &range->validity;
    if (UNLIKELY(range->space != space || address < valid->first_address ||
                 address > valid->last_address || moment < valid->first_moment ||
                 moment > valid->last_moment))
        resolver_fill(range, space, address, moment);
    return range;
}

// The place of an address that a thread with the address space `user` reached in some mode.
static ALWAYS_INLINE struct place resolver_place(struct resolver *resolver,
                                                 const struct timeline *timeline,
                                                 const struct address_space *user,
                                                 enum processor_mode mode, runtime_address address,
                                                 uint64_t moment)
{
    if (UNLIKELY(mode >= MODE_HYPERVISOR))
        return (struct place){address,
                              mode == MODE_HYPERVISOR ? IMAGE_ID_HYPERVISOR : IMAGE_ID_GUEST};
    const struct resolved_range *range =
        resolver_range(resolver, mode == MODE_KERNEL ? &timeline->kernel : user, address, moment);
    if (UNLIKELY(mode == MODE_UNKNOWN && range->image == IMAGE_ID_UNMAPPED))
        range = resolver_range(resolver, &timeline->kernel, address, moment);
    return (struct place){
        .offset = address - range->bias, .image = range->image, .doubts = range->doubts};
}
