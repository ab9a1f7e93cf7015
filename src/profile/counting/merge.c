#include "base/text.h"
#include "profile/compilations.h"
#include "profile/counting/counter_state.h"
#include "profile/counting/naming.h"
#include "profile/stacks/stack_merge.h"

static int compare_contexts(const void *first, const void *second)
{
    const struct context *a = first, *b = second;
    int order = a->pid != b->pid ? COMPARE(a->pid, b->pid) : COMPARE(a->tid, b->tid);
    order = order ? order : text_compare(a->thread_name, b->thread_name);
    return order ? order : COMPARE(a->cpu, b->cpu);
}

static struct context context_of(const struct source *source)
{
    return (struct context){source->thread_name, source->pid, source->tid, source->cpu};
}

static void merge_contexts(struct counter *const *counters, size_t count, struct profile *profile)
{
    for (size_t i = 0; i < count; i++) {
        vector_each(source, &counters[i]->sources)
            vector_push(&profile->contexts, context_of(&source->key));
    }
    vector_sort(&profile->contexts, compare_contexts);
    size_t kept = 0;
    vector_each(context, &profile->contexts) {
        if (kept > 0 && compare_contexts(context, &profile->contexts.items[kept - 1]) == 0)
            continue;
        if (context->thread_name)
            context->thread_name = string_pool_add_string(&profile->strings, context->thread_name);
        profile->contexts.items[kept++] = *context;
    }
    profile->contexts.count = kept;
}

// Adds a counter's rows as tallies that still lack their locations, and notes their places.
static void add_tallies(const struct counter *counter, struct profile *profile,
                        struct place *places)
{
    SCOPED_FREE uint32_t *contexts = allocate(counter->sources.count, sizeof *contexts);
    vector_each(source, &counter->sources) {
        struct context wanted = context_of(&source->key);
        const struct context *found =
            bsearch(&wanted, profile->contexts.items, profile->contexts.count, sizeof wanted,
                    compare_contexts);
        contexts[vector_index(&counter->sources, source)] = vector_index(&profile->contexts, found);
    }
    vector_each(row, &counter->rows) {
        places[profile->tallies.count] = (struct place){row->key.offset, row->key.image};
        vector_push(&profile->tallies,
                    (struct tally){
                        .context = contexts[row->key.source],
                        .event = counter->sources.items[row->key.source].key.event,
                        .doubts = row->key.doubts,
                        .callers = row->key.callers,
                        .cost = row->cost,
                    });
    }
    vector_each(slice, &counter->slices)
        vector_push(&profile->activity.counts, *slice);
    for (size_t event = 0; event < profile->events->count; event++)
        profile->largest_periods[event] =
            MAXIMUM(profile->largest_periods[event], counter->largest_periods[event]);
}

// Turns each tally's callers from a node of its counter into a stack of the profile.
static void merge_stacks(struct counter *const *counters, size_t count,
                         const uint32_t *site_locations, struct profile *profile)
{
    SCOPED_FREE struct stack_share *shares = allocate(count, sizeof *shares);
    for (size_t i = 0; i < count; site_locations += counters[i++]->stacks.sites.count)
        shares[i] = (struct stack_share){&counters[i]->stacks, site_locations};
    stack_tables_merge(shares, count, profile);
    struct tally *tally = profile->tallies.items;
    for (size_t i = 0; i < count; i++) {
        for (size_t row = 0; profile->is_by_stack && row < counters[i]->rows.count; row++, tally++)
            tally->callers = shares[i].stacks[tally->callers];
        free(shares[i].stacks);
    }
}

// Every access was counted as a sample too, so its place has a location already.
static void add_accesses(const struct counter *counter, const uint32_t *row_locations,
                         struct profile *profile)
{
    SCOPED_MAP MAP(struct {
        struct place key;
        uint32_t location;
    }) locations = {0};
    for (size_t i = 0; counter->accesses.count && i < counter->rows.count; i++) {
        const struct row_key *row = &counter->rows.items[i].key;
        map_entry(&locations, (struct place){row->offset, row->image})->location = row_locations[i];
    }
    vector_each(access, &counter->accesses)
        vector_push(&profile->accesses, access->tally)->location =
            map_entry(&locations, (struct place){access->key.offset, access->key.image})->location;
}

static void merge_branches(struct counter *const *counters, size_t count,
                           const uint32_t *leg_locations, struct profile *profile)
{
    for (size_t i = 0; i < count; i++) {
        branch_table_merge(&counters[i]->branches, leg_locations, profile);
        leg_locations += PLACES_PER_LEG * counters[i]->branches.legs.count;
    }
    branch_counts_finish(profile);
}

void counters_merge(struct counter *const *counters, size_t count, struct profile *profile)
{
    SCOPED_VECTOR VECTOR(struct counter *) used = {0};
    size_t row_count = 0, site_count = 0, leg_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (counters[i]) {
            vector_push(&used, counters[i]);
            row_count += counters[i]->rows.count;
            site_count += counters[i]->stacks.sites.count;
            leg_count += counters[i]->branches.legs.count;
        }
    }
    merge_contexts(used.items, used.count, profile);

    profile->largest_periods = allocate(profile->events->count, sizeof *profile->largest_periods);
    vector_reserve(&profile->tallies, row_count);
    SCOPED_FREE struct place *places =
        reallocate(NULL, row_count + site_count + PLACES_PER_LEG * leg_count, sizeof *places);
    size_t place_count = row_count;
    vector_each(counter, &used) {
        (*counter)->first_tally = profile->tallies.count;
        add_tallies(*counter, profile, places);
        vector_each(site, &(*counter)->stacks.sites)
            places[place_count++] = (struct place){site->key.offset, site->key.image};
    }
    vector_each(counter, &used) {
        branch_table_places(&(*counter)->branches, places + place_count);
        place_count += PLACES_PER_LEG * (*counter)->branches.legs.count;
    }

    SCOPED_FREE uint32_t *locations = reallocate(NULL, place_count, sizeof *locations);
    profile_name_places(profile, places, place_count, locations);
    for (size_t i = 0; i < row_count; i++)
        profile->tallies.items[i].location = locations[i];
    profile_find_leaders(profile);
    vector_each(counter, &used)
        add_accesses(*counter, locations + (*counter)->first_tally, profile);
    merge_stacks(used.items, used.count, locations + row_count, profile);
    merge_branches(used.items, used.count, locations + row_count + site_count, profile);
}
