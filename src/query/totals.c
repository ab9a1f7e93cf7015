#include "query/totals.h"

#include "base/sort.h"
#include "base/workers.h"
#include "query/focus.h"

static void note_met(struct totals *totals, uint32_t set)
{
    if (UNLIKELY(!totals->of_set[set].was_met)) {
        totals->of_set[set].was_met = true;
        vector_push(&totals->met, set);
    }
}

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
    note_met(totals, set);
}

void totals_init(struct totals *totals, struct location_sets sets)
{
    *totals = (struct totals){
        .traversal = {sets.firsts, enter, leave}, .set_count = sets.count, .sets = sets.sets};
    totals->of_set = allocate(sets.count, sizeof *totals->of_set);
}

struct adding {
    struct totals *sum;
    const struct profile *profile;
    const uint32_t *tallies;
    pthread_mutex_t lock;
};

static void add_slice(void *context, struct slice slice)
{
    struct adding *adding = context;
    struct totals *sum = adding->sum;
    SCOPED(totals_deinit) struct totals own;
    totals_init(&own, (struct location_sets){.count = sum->set_count,
                                             .firsts = sum->traversal.firsts,
                                             .sets = sum->sets});
    own.owners = sum->owners;
    traverse_tallies(&own.traversal, adding->profile, adding->tallies + slice.first,
                     slice.end - slice.first);
    pthread_mutex_lock(&adding->lock);
    vector_each(set, &own.met) {
        cost_add(&sum->of_set[*set].total, own.of_set[*set].total);
        cost_add(&sum->of_set[*set].self, own.of_set[*set].self);
        note_met(sum, *set);
    }
    pthread_mutex_unlock(&adding->lock);
}

void totals_add_tallies(struct totals *totals, const struct profile *profile,
                        const uint32_t *tallies, size_t count)
{
    enum {
        LEAST_SLICE_SIZE = 4 << 10
    };
    // Each slice has totals of its own, which must not be more work than its tallies.
    size_t slices = MINIMUM(profile->jobs, count / MAXIMUM(LEAST_SLICE_SIZE, totals->set_count));
    if (slices < 2) {
        traverse_tallies(&totals->traversal, profile, tallies, count);
        return;
    }
    workers_run_slices(
        (struct slicing){.jobs = slices, .count = count, .slice_size = count / slices + 1},
        add_slice,
        &(struct adding){.sum = totals,
                         .profile = profile,
                         .tallies = tallies,
                         .lock = PTHREAD_MUTEX_INITIALIZER});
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

// As traversal_list_tallies, of only those that have one of some locations on their stacks.
static void list_tallies_through(const struct selection *selection, uint32_t series,
                                 const uint8_t *is_wanted, id_list *tallies)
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
    vector_each(item, &order)
        vector_push(tallies, item->index);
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
        SCOPED_VECTOR id_list tallies = {0};
        if (is_member)
            list_tallies_through(selection, series, is_member, &tallies);
        else
            traversal_list_tallies(selection, series, &tallies);
        totals_add_tallies(&totals, selection->profile, tallies.items, tallies.count);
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
