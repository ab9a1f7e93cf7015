#include "base/range_table.h"

#include "base/sort.h"

// The ranges that have begun, with the winner first. Ended ones leave when they come first.
struct open_ranges {
    const struct address_range **items;
    size_t count, capacity;
    enum overlap_winner winner;
};

static bool wins(const struct open_ranges *heap, const struct address_range *a,
                 const struct address_range *b)
{
    return heap->winner == LOWEST_OWNER ? a->owner < b->owner : a->owner > b->owner;
}

static void open_range(struct open_ranges *heap, const struct address_range *range)
{
    size_t at = heap->count;
    vector_push(heap, range);
    for (; at > 0 && wins(heap, range, heap->items[(at - 1) / 2]); at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = range;
}

static void close_first(struct open_ranges *heap)
{
    const struct address_range *moved = heap->items[--heap->count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
        child += child + 1 < heap->count && wins(heap, heap->items[child + 1], heap->items[child]);
        if (!wins(heap, heap->items[child], moved))
            break;
        heap->items[at] = heap->items[child];
    }
    heap->items[at] = moved;
}

static bool is_flat(const struct range_table *table)
{
    for (size_t i = 1; i < table->count; i++)
        if (table->items[i].start < table->items[i - 1].end)
            return false;
    return true;
}

void range_table_finish(struct range_table *table, enum overlap_winner winner)
{
    if (is_flat(table))
        return;
    SCOPED_FREE struct sort_item *order = reallocate(NULL, table->count, sizeof *order);
    for (size_t i = 0; i < table->count; i++)
        order[i] = (struct sort_item){table->items[i].start, i};
    sort_by_key(order, table->count);

    struct range_table flat = {0};
    SCOPED_VECTOR struct open_ranges open = {.winner = winner};
    code_address at = 0;
    for (size_t next = 0; next <= table->count; next++) {
        code_address limit = next < table->count ? order[next].key : UINT64_MAX;
        while (open.count && at < limit) {
            const struct address_range *first = open.items[0];
            code_address end = MINIMUM(first->end, limit);
            range_table_add(&flat, at, end, first->owner);
            at = MAXIMUM(at, end);
            if (first->end <= at)
                close_first(&open);
        }
        at = limit;
        if (next < table->count)
            open_range(&open, &table->items[order[next].index]);
    }
    free(table->items);
    *table = flat;
}

uint32_t range_table_find(const struct range_table *table, code_address address)
{
    size_t before = count_up_to(table->items, table->count, start, address);
    const struct address_range *range = before ? &table->items[before - 1] : NULL;
    return range && address < range->end ? range->owner : NO_ID;
}
