// Sorting by an integer key, several times faster than qsort on symbol tables and locations.
#pragma once

#include "base/common.h"

struct sort_item {
    uint64_t key;
    uint32_t index; // of what the key belongs to
};

// Ascending and stable, so sorting by a minor key and then by a major one orders by both.
void sort_by_key(struct sort_item *items, size_t count);

// How many of `count` ascending keys are at most `key`. The keys lie `stride` bytes apart.
static inline size_t count_keys_up_to(const uint64_t *first, size_t count, size_t stride,
                                      uint64_t key)
{
    size_t low = 0;
    while (count > 0) {
        size_t half = count / 2;
        bool above = *(const uint64_t *)((const char *)first + (low + half) * stride) <= key;
        low = above ? low + half + 1 : low;
        count = above ? count - half - 1 : half;
    }
    return low;
}

// The same for an array of structs that is sorted by its 64-bit `member`.
#define count_up_to(items, count, member, key)                                                     \
    ((count) ? count_keys_up_to(&(items)->member, count, sizeof *(items), key) : 0)
