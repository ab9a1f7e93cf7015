#include "query/totals.h"

#include "base/sort.h"
#include "query/focus.h"

static void enter(struct traversal *traversal, uint32_t item, uint32_t depth)
{
    struct totals *totals = (struct totals *)traversal;
    uint32_t set = totals->sets ? totals->sets[item] : item;
    if (set != NO_ID && !totals->of_set[set].entered_at)
        totals->of_set[set].entered_at = depth;
}

static void leave(struct traversal *traversal, uint32_t item, uint32_t depth, struct cost total,
                  bool is_sampled)
{
    struct totals *totals = (struct totals *)traversal;
    uint32_t set = totals->sets ? totals->sets[item] : item;
    if (set == NO_ID)
        return;
    struct set_total *sum = &totals->of_set[set];
    if (is_sampled)
        cost_add(&totals->of_set[totals->owners ? totals->owners[item] : set].self, total);
    if (sum->entered_at != depth)
        return;
    sum->entered_at = 0;
    cost_add(&sum->total, total);
    if (UNLIKELY(!sum->was_met)) {
        sum->was_met = true;
        vector_push(&totals->met, set);
    }
}

void totals_init(struct totals *totals, struct location_sets sets)
{
    *totals = (struct totals){{sets.firsts, enter, leave}, sets.sets};
    totals->of_set = allocate(sets.count, sizeof *totals->of_set);
}

void totals_clear(struct totals *totals)
{
    vector_each(set, &totals->met)
        totals->of_set[*set] = (struct set_total){0};
    totals->met.count = 0;
}

void totals_deinit(struct totals *totals)
{
    free(totals->of_set);
    vector_deinit(&totals->met);
}

// Traverses only the tallies that have one of some locations on their stacks.
static void traverse_through(struct traversal *traversal, const struct selection *selection,
                             uint32_t series, const uint8_t *is_wanted)
{
    const struct profile *profile = selection->profile;
    SCOPED_FREE uint8_t *has_wanted = gather_along_stacks(profile, is_wanted);
    SCOPED_VECTOR VECTOR(struct sort_item) order = {0};
    vector_each(tally, &profile->tallies) {
        if ((has_wanted[tally->callers] || is_wanted[tally->location]) &&
            selection_series_of(selection, tally) == series)
            vector_push(&order,
                        (struct sort_item){tally->callers, vector_index(&profile->tallies, tally)});
    }
    sort_by_key(order.items, order.count);
    SCOPED_VECTOR id_list tallies = {0};
    vector_each(item, &order)
        vector_push(&tallies, item->index);
    traverse_tallies(traversal, profile, tallies.items, tallies.count);
}

// `is_member` says which locations are in a set, or is NULL if most are.
static struct cost *total_each_series(const struct selection *selection, struct location_sets sets,
                                      const uint8_t *is_member)
{
    size_t width = selection->series.count;
    struct cost *costs = allocate(sets.count * width, sizeof *costs);
    SCOPED(totals_deinit) struct totals totals;
    totals_init(&totals, sets);
    for (uint32_t series = 0; series < width; series++) {
        if (is_member)
            traverse_through(&totals.traversal, selection, series, is_member);
        else
            traverse_series(&totals.traversal, selection, series);
        vector_each(set, &totals.met)
            costs[*set * width + series] = totals.of_set[*set].total;
        totals_clear(&totals);
    }
    return costs;
}

struct cost *selection_totals(const struct selection *selection, struct location_sets sets)
{
    return total_each_series(selection, sets, NULL);
}

struct cost *selection_function_totals(const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    SCOPED_FREE uint32_t *functions = allocate(profile->locations.count, sizeof *functions);
    for (size_t id = 0; id < profile->locations.count; id++)
        functions[id] = profile->locations.items[id].function;
    return selection_totals(selection, (struct location_sets){.count = profile->functions.count,
                                                              .firsts = NULL,
                                                              .sets = functions});
}

struct cost *selection_totals_of_members(const struct selection *selection,
                                         const membership_list *members, size_t set_count)
{
    size_t location_count = selection->profile->locations.count;
    SCOPED_FREE uint32_t *firsts = allocate(location_count + 1, sizeof *firsts);
    SCOPED_FREE uint32_t *sets = allocate(members->count, sizeof *sets);
    SCOPED_FREE uint8_t *is_member = allocate(location_count, sizeof *is_member);
    vector_each(member, members) {
        firsts[member->location]++;
        is_member[member->location] = true;
    }
    for (size_t location = 1; location <= location_count; location++)
        firsts[location] += firsts[location - 1];
    vector_each(member, members)
        sets[--firsts[member->location]] = member->set;
    return total_each_series(
        selection, (struct location_sets){.count = set_count, .firsts = firsts, .sets = sets},
        is_member);
}
