#include "query/groups.h"

#include "base/sort.h"
#include "query/frames.h"
#include "query/totals.h"

struct values {
    uint32_t of_facet[MAX_FACETS];
};

static uint32_t value_of(const struct facet *facet, uint32_t location, uint32_t context)
{
    return facet->values[facet->is_of_context ? context : location];
}

// Each sort keeps the order of the one before among equals, so the least important comes first.
static void rank(struct groups *groups, const struct facet *facets, size_t facet_count,
                 bool by_totals)
{
    size_t count = groups->groups.count;
    const struct group *unranked = groups->groups.items;
    SCOPED_FREE struct sort_item *order = reallocate(NULL, count, sizeof *order);
    for (uint32_t i = 0; i < count; i++)
        order[i].index = i;
    for (size_t step = facet_count + 2; step-- > 0;) {
        for (size_t i = 0; i < count; i++) {
            const struct group *group = &unranked[order[i].index];
            const struct cost *cost = by_totals ? group->totals : group->costs;
            order[i].key = step == 0 ? ~cost->period
                           : step == 1
                               ? ~cost->samples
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

static bool is_like_previous(uint32_t id, bool of_contexts, const struct facet *facets,
                             size_t facet_count)
{
    for (const struct facet *facet = facets; facet < facets + facet_count; facet++) {
        if (facet->is_of_context == of_contexts && facet->values[id] != facet->values[id - 1])
            return false;
    }
    return true;
}

// For each location or frame, or each context, the first that agrees with it in all facets of that
// kind.
static uint32_t *first_alike(size_t count, bool of_contexts, const struct facet *facets,
                             size_t facet_count)
{
    SCOPED_MAP MAP(struct {
        struct values key;
        uint32_t first;
    }) seen = {0};
    uint32_t *firsts = reallocate(NULL, count, sizeof *firsts);
    for (uint32_t id = 0; id < count; id++) {
        if (id > 0 && is_like_previous(id, of_contexts, facets, facet_count)) {
            firsts[id] = firsts[id - 1];
            continue;
        }
        struct values values = {0};
        for (size_t i = 0; i < facet_count; i++)
            values.of_facet[i] = facets[i].is_of_context == of_contexts ? facets[i].values[id] : 0;
        size_t known = seen.count;
        __auto_type entry = map_entry(&seen, values);
        firsts[id] = entry->first = seen.count > known ? id : entry->first;
    }
    return firsts;
}

// `alike` has the `location` of each location's groups.
static void add_up(struct groups *groups, const struct selection *selection, size_t series_count,
                   const struct facet *facets, size_t facet_count, const uint32_t *alike)
{
    const struct profile *profile = selection->profile;
    SCOPED_FREE uint32_t *kinds = first_alike(profile->contexts.count, true, facets, facet_count);
    SCOPED_MAP MAP(struct { uint64_t key; }) seen = {0};
    *groups = (struct groups){0};
    vector_each(tally, &profile->tallies) {
        uint32_t series = selection_series_of(selection, tally);
        if (series >= series_count)
            continue;
        struct group group = {alike[tally->location], kinds[tally->context]};
        uint32_t id = map_intern(&seen, (uint64_t)group.context << 32 | group.location);
        if (id >= groups->groups.count) {
            vector_push(&groups->groups, group);
            for (size_t i = 0; i < series_count; i++)
                vector_push(&groups->costs, (struct cost){0});
        }
        cost_add(&groups->costs.items[id * series_count + series], tally->cost);
    }
    vector_each(group, &groups->groups)
        group->costs = &groups->costs.items[vector_index(&groups->groups, group) * series_count];
    rank(groups, facets, facet_count, false);
}

void groups_init(struct groups *groups, const struct selection *selection, size_t series_count,
                 const struct facet *facets, size_t facet_count)
{
    SCOPED_FREE uint32_t *alike =
        first_alike(selection->profile->locations.count, false, facets, facet_count);
    add_up(groups, selection, series_count, facets, facet_count, alike);
}

void groups_init_of_frames(struct groups *groups, const struct selection *selection,
                           size_t series_count, const struct facet *facets, size_t facet_count,
                           bool is_of_function)
{
    const struct frames *frames = selection_frames(selection);
    SCOPED_FREE uint32_t *alike = first_alike(frames->frames.count, false, facets, facet_count);
    // No location has a frame before its own number, so this reads only what it has not written.
    for (uint32_t id = 0; id < selection->profile->locations.count; id++)
        alike[id] = alike[is_of_function ? frames->firsts[id] : frames->firsts[id + 1] - 1];
    add_up(groups, selection, series_count, facets, facet_count, alike);
}

struct totalling {
    struct groups *groups;
    size_t series_count;
    struct totals totals;
    id_list frames;                     // the first of each set
    MAP(struct { uint64_t key; }) seen; // each group's context and set
};

// Moves the totals of one traversal into their groups.
static void take_totals(struct totalling *totalling, uint32_t context, size_t series)
{
    struct groups *groups = totalling->groups;
    size_t width = 2 * totalling->series_count;
    vector_each(set, &totalling->totals.met) {
        uint32_t id = map_intern(&totalling->seen, (uint64_t)context << 32 | *set);
        if (id == groups->groups.count) {
            vector_push(&groups->groups, (struct group){totalling->frames.items[*set], context});
            for (size_t i = 0; i < width; i++)
                vector_push(&groups->costs, (struct cost){0});
        }
        const struct set_total *sum = &totalling->totals.of_set[*set];
        groups->costs.items[id * width + series] = sum->self;
        groups->costs.items[id * width + totalling->series_count + series] = sum->total;
    }
    totals_clear(&totalling->totals);
}

// One traversal for each kind of context.
static void total_series(struct totalling *totalling, const struct selection *selection,
                         const uint32_t *kinds, size_t series)
{
    const struct profile *profile = selection->profile;
    SCOPED_VECTOR id_list tallies = {0};
    traversal_list_tallies(selection, series, &tallies);
    if (profile->contexts.count == 1) {
        totals_add_tallies(&totalling->totals, profile, tallies.items, tallies.count);
        take_totals(totalling, 0, series);
        return;
    }
    SCOPED_FREE struct sort_item *order = reallocate(NULL, tallies.count, sizeof *order);
    for (size_t i = 0; i < tallies.count; i++)
        order[i] = (struct sort_item){kinds[profile->tallies.items[tallies.items[i]].context],
                                      tallies.items[i]};
    sort_by_key(order, tallies.count);
    for (size_t first = 0, end = 0; first < tallies.count; first = end) {
        for (; end < tallies.count && order[end].key == order[first].key; end++)
            tallies.items[end] = order[end].index;
        totals_add_tallies(&totalling->totals, profile, tallies.items + first, end - first);
        take_totals(totalling, order[first].key, series);
    }
}

// For each frame, the set of its location's outermost one.
static uint32_t *sets_of_outermost(const struct frames *frames, const uint32_t *sets)
{
    uint32_t *outermost = reallocate(NULL, frames->frames.count, sizeof *outermost);
    for (size_t id = 0; id < frames->frames.count; id++)
        outermost[id] = sets[frames->firsts[frames->frames.items[id].location]];
    return outermost;
}

void groups_init_with_totals(struct groups *groups, const struct selection *selection,
                             size_t series_count, const struct facet *facets, size_t facet_count,
                             bool is_self_of_function)
{
    const struct frames *frames = selection_frames(selection);
    SCOPED_FREE uint32_t *sets = first_alike(frames->frames.count, false, facets, facet_count);
    SCOPED_FREE uint32_t *kinds =
        first_alike(selection->profile->contexts.count, true, facets, facet_count);
    *groups = (struct groups){0};
    struct totalling totalling = {groups, series_count};
    // Numbered without gaps, the sets take little enough room for each worker to have them all.
    for (uint32_t id = 0; id < frames->frames.count; id++) {
        if (sets[id] == id)
            vector_push(&totalling.frames, id);
        sets[id] = sets[id] == id ? totalling.frames.count - 1 : sets[sets[id]];
    }
    totals_init(&totalling.totals, (struct location_sets){.count = totalling.frames.count,
                                                          .firsts = frames->firsts,
                                                          .sets = sets});
    SCOPED_FREE uint32_t *owners = is_self_of_function ? sets_of_outermost(frames, sets) : NULL;
    totalling.totals.owners = owners;
    for (size_t series = 0; series < series_count; series++)
        total_series(&totalling, selection, kinds, series);
    totals_deinit(&totalling.totals);
    map_deinit(&totalling.seen);
    vector_deinit(&totalling.frames);
    vector_each(group, &groups->groups) {
        group->costs =
            &groups->costs.items[2 * series_count * vector_index(&groups->groups, group)];
        group->totals = group->costs + series_count;
    }
    rank(groups, facets, facet_count, true);
}

void groups_deinit(struct groups *groups)
{
    vector_deinit(&groups->groups);
    vector_deinit(&groups->costs);
}
