#include "base/map.h"

enum {
    FIRST_CAPACITY = 16,
    LARGE_CAPACITY = 1 << 14, // below it, rehashing costs more than spare room
    SLOTS_PER_ENTRY = 2
};

void untyped_map_reserve(struct untyped_map *map, size_t wanted, size_t entry_size)
{
    if (wanted <= map->capacity)
        return;
    size_t capacity = MAXIMUM(map->capacity, FIRST_CAPACITY);
    while (capacity < wanted)
        capacity *= capacity < LARGE_CAPACITY ? 4 : 2;

    // Writing the zeros takes one page fault where probing calloc's pages first would take two.
    size_t slot_count = capacity * SLOTS_PER_ENTRY;
    struct map_index index = {reallocate(NULL, slot_count, sizeof *index.slots), slot_count - 1};
    memset(index.slots, 0, slot_count * sizeof *index.slots);
    for (size_t i = 0; i < map->capacity * SLOTS_PER_ENTRY; i++) {
        struct map_slot slot = map->index.slots[i];
        if (!slot.entry)
            continue;
        size_t at = slot.hash;
        while (index.slots[at & index.mask].entry)
            at++;
        index.slots[at & index.mask] = slot;
    }
    free(map->index.slots);
    map->index = index;
    map->items = reallocate(map->items, capacity, entry_size);
    map->capacity = capacity;
}

void map_deinit(void *map)
{
    struct untyped_map *untyped = map;
    free(untyped->items);
    free(untyped->index.slots);
    *untyped = (struct untyped_map){0};
}
