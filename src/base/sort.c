#include "base/sort.h"

#include "base/memory.h"

#include <string.h>

enum {
    DIGIT_BITS = 8,
    DIGIT_VALUES = 1 << DIGIT_BITS,
    FEW_ITEMS = 32
};

static void insertion_sort(struct sort_item *items, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        struct sort_item item = items[i];
        size_t place = i;
        for (; place > 0 && items[place - 1].key > item.key; place--)
            items[place] = items[place - 1];
        items[place] = item;
    }
}

static void distribute(const struct sort_item *from, struct sort_item *to, size_t count,
                       unsigned shift)
{
    size_t places[DIGIT_VALUES] = {0};
    for (size_t i = 0; i < count; i++)
        places[(from[i].key >> shift) % DIGIT_VALUES]++;
    for (size_t digit = 0, place = 0; digit < DIGIT_VALUES; digit++) {
        size_t with_digit = places[digit];
        places[digit] = place;
        place += with_digit;
    }
    for (size_t i = 0; i < count; i++)
        to[places[(from[i].key >> shift) % DIGIT_VALUES]++] = from[i];
}

void sort_by_key(struct sort_item *items, size_t count)
{
    if (count <= FEW_ITEMS) {
        insertion_sort(items, count);
        return;
    }
    // Addresses in one binary share most of their bits: only the others need a pass.
    uint64_t differing = 0;
    bool sorted = true;
    for (size_t i = 1; i < count; i++) {
        differing |= items[i].key ^ items[0].key;
        sorted &= items[i - 1].key <= items[i].key;
    }
    if (sorted)
        return;

    SCOPED_FREE struct sort_item *scratch = reallocate(NULL, count, sizeof *scratch);
    struct sort_item *from = items, *to = scratch;
    while (differing) {
        unsigned shift = __builtin_ctzll(differing);
        distribute(from, to, count, shift);
        differing &= ~((uint64_t)(DIGIT_VALUES - 1) << shift);
        struct sort_item *filled = to;
        to = from;
        from = filled;
    }
    if (from != items)
        memcpy(items, from, count * sizeof *items);
}
