// Makes the costs of any number of stacks fit into a page.
#include "base/sort.h"
#include "export/html/stacks.h"

#include <math.h>

void portions_merge(portion_list *portions)
{
    SCOPED_FREE struct sort_item *order = allocate(portions->count, sizeof *order);
    for (uint32_t id = 0; id < portions->count; id++) {
        const struct portion *portion = &portions->items[id];
        order[id] = (struct sort_item){(uint64_t)portion->cell << 32 | portion->call, id};
    }
    sort_by_key(order, portions->count);
    portion_list merged = {0};
    for (size_t i = 0; i < portions->count; i++) {
        const struct portion *portion = &portions->items[order[i].index];
        if (i > 0 && order[i].key == order[i - 1].key)
            cost_add(&vector_last(&merged)->cost, portion->cost);
        else
            vector_push(&merged, *portion);
    }
    vector_deinit(portions);
    *portions = merged;
}

static id_list sizes_of_cells(const portion_list *portions)
{
    id_list sizes = {0};
    vector_each(portion, portions) {
        if (portion == portions->items || portion->cell != portion[-1].cell)
            vector_push(&sizes, 0);
        ++*vector_last(&sizes);
    }
    return sizes;
}

// The most portions that each cell may keep.
static size_t room_in_each(const id_list *sizes, size_t most)
{
    size_t low = 1, high = most;
    while (low < high) {
        size_t middle = (low + high + 1) / 2, count = 0;
        vector_each(size, sizes)
            count += MINIMUM(*size, middle);
        if (count <= most)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

static struct cost take_part(struct cost *rest, size_t parts)
{
    struct cost part = {rest->samples / parts, rest->period / parts};
    *rest = (struct cost){rest->samples - part.samples, rest->period - part.period};
    return part;
}

// Systematic sampling. Large portions stay. The small ones are laid end to end, and those at even
// steps stand for all, so that on average each keeps its cost. With room for three:
//
//     a 6   b 1   c 2   d 1   e 2      becomes      a 6   c 3   e 3
static void thin_cell(const struct portion *cell, size_t count, size_t room, portion_list *kept)
{
    const struct portion *end = cell + count;
    struct cost all = {0}, small = {0};
    for (const struct portion *portion = cell; portion < end; portion++)
        cost_add(&all, portion->cost);
    double least_share = 1 / (double)room;
    size_t small_count = 0, picks = room;
    for (const struct portion *portion = cell; portion < end; portion++) {
        if (cost_share(portion->cost, all) > least_share) {
            picks--;
        } else {
            cost_add(&small, portion->cost);
            small_count++;
        }
    }
    picks = MINIMUM(MAXIMUM(picks, 1), small_count);

    // Cells that are alike must not all pick alike.
    double position = ldexp((double)(hash_step(hash_step(room, cell->cell), count) >> 32), -32);
    struct cost rest = small;
    size_t picks_left = picks;
    for (const struct portion *portion = cell; portion < end; portion++) {
        struct portion own = *portion;
        if (!(cost_share(own.cost, all) > least_share)) {
            position += cost_share(own.cost, small) * (double)picks;
            own.cost = (struct cost){0};
            bool is_last = --small_count == 0;
            for (; picks_left > 0 && (position >= 1 || is_last); position--)
                cost_add(&own.cost, take_part(&rest, picks_left--));
        }
        if (own.cost.samples || own.cost.period)
            vector_push(kept, own);
    }
}

bool portions_thin(portion_list *portions, size_t most)
{
    if (portions->count <= most)
        return false;
    SCOPED_VECTOR id_list sizes = sizes_of_cells(portions);
    size_t room = room_in_each(&sizes, most), count = portions->count;
    portion_list kept = {0};
    const struct portion *cell = portions->items;
    vector_each(size, &sizes) {
        if (*size > room)
            thin_cell(cell, *size, room, &kept);
        for (size_t i = 0; *size <= room && i < *size; i++)
            vector_push(&kept, cell[i]);
        cell += *size;
    }
    vector_deinit(portions);
    *portions = kept;
    return kept.count < count;
}
