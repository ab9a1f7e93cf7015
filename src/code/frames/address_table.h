// An id for each of many addresses that lie close together. A zeroed table is empty.
#pragma once

#include "base/map.h"
#include "code/image/image.h"

enum {
    ADDRESSES_PER_BLOCK = 64
};

struct address_table {
    MAP(struct address_block {
        struct block_key {
            const struct image *image;
            uint64_t number;
        } key;
        uint32_t ids_after[ADDRESSES_PER_BLOCK];
    }) blocks;
    struct address_block *last_block;
};

// Holds the id plus one, or zero until the caller fills it in. Valid until the next call.
static inline uint32_t *address_table_slot(struct address_table *table, const struct image *image,
                                           code_address address)
{
    struct block_key key = {image, address / ADDRESSES_PER_BLOCK};
    if (!table->last_block || memcmp(&table->last_block->key, &key, sizeof key) != 0)
        table->last_block = map_entry(&table->blocks, key);
    return &table->last_block->ids_after[address % ADDRESSES_PER_BLOCK];
}

static inline void address_table_deinit(struct address_table *table)
{
    map_deinit(&table->blocks);
    table->last_block = NULL;
}
