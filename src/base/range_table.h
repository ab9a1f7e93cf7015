// Address ranges that may overlap, flattened for look-up. A zeroed table is empty.
#pragma once

#include "base/vector.h"

struct address_range {
    code_address start, end;
    uint32_t owner;
};

struct range_table {
    struct address_range *items;
    size_t count, capacity;
};

enum overlap_winner {
    LOWEST_OWNER,
    HIGHEST_OWNER
};

static inline void range_table_add(struct range_table *table, code_address start, code_address end,
                                   uint32_t owner)
{
    if (start < end)
        vector_push(table, (struct address_range){.start = start, .end = end, .owner = owner});
}

// Comes after the last addition and before the first search.
void range_table_finish(struct range_table *table, enum overlap_winner winner);

// The owner of `address`, or NO_ID.
uint32_t range_table_find(const struct range_table *table, code_address address);
