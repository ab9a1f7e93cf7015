#include "query/groups.h"

#include "base/sort.h"

static uint32_t value_of(const struct facet *facet, uint32_t location, uint32_t context)
{
    return facet->values[facet->is_of_context ? context : location];
}

// Each sort keeps the order of the one before among equals, so the least important comes first.
static void rank(struct groups *groups, const struct facet *facets, size_t facet_count)
{
    size_t count = groups->groups.count;
    const struct group *unranked = groups->groups.items;
    SCOPED_FREE struct sort_item *order = reallocate(NULL, count, sizeof *order);
    for (uint32_t i = 0; i < count; i++)
        order[i].index = i;
    for (size_t step = facet_count + 2; step-- > 0;) {
        for (size_t i = 0; i < count; i++) {
            const struct group *group = &unranked[order[i].index];
            order[i].key = step == 0 ? ~group->costs->period
                           : step == 1
                               ? ~group->costs->samples
                               : value_of(&facets[step - 2], group->location, group->context);
        }
        sort_by_key(order, count);
    }
    struct group *ranked = reallocate(NULL, count, sizeof *ranked);
    for (size_t i = 0; i < count; i++)
        ranked[i] = unranked[order[i].index];
    free(groups->groups.items);
    groups->groups.items = ranked;
    groups->groups.capacity = count;
}

void groups_init(struct groups *groups, const struct selection *selection, size_t series_count,
                 const struct facet *facets, size_t facet_count)
{
    struct values {
        uint32_t of_facet[MAX_FACETS];
    };
    SCOPED_MAP MAP(struct { struct values key; }) seen = {0};
    *groups = (struct groups){0};
    vector_each(tally, &selection->profile->tallies) {
        uint32_t series = selection_series_of(selection, tally);
        if (series >= series_count)
            continue;
        struct values values = {0};
        for (size_t i = 0; i < facet_count; i++)
            values.of_facet[i] = value_of(&facets[i], tally->location, tally->context);
        uint32_t id = map_intern(&seen, values);
        if (id >= groups->groups.count) {
            vector_push(&groups->groups, (struct group){tally->location, tally->context});
            for (size_t i = 0; i < series_count; i++)
                vector_push(&groups->costs, (struct cost){0});
        }
        struct group *group = &groups->groups.items[id];
        group->location = MINIMUM(group->location, tally->location);
        group->context = MINIMUM(group->context, tally->context);
        cost_add(&groups->costs.items[id * series_count + series], tally->cost);
    }
    vector_each(group, &groups->groups)
        group->costs = &groups->costs.items[vector_index(&groups->groups, group) * series_count];
    rank(groups, facets, facet_count);
}

void groups_deinit(struct groups *groups)
{
    vector_deinit(&groups->groups);
    vector_deinit(&groups->costs);
}
