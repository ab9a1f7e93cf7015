#include "base/text.h"
#include "base/workers.h"
#include "profile/counting/compilations.h"
#include "profile/counting/counter_state.h"
#include "profile/counting/naming.h"
#include "profile/counting/split_functions.h"
#include "profile/stacks/stack_merge.h"

#include <assert.h>

enum {
    ROWS_PER_WORKER = 8 << 10 // fewer are merged sooner than a thread starts
};

struct merging {
    struct counter *const *counters;
    size_t count;
    struct profile *profile;
    place_list places;   // of the tallies, then of the call sites, then of the collectors
    uint32_t *locations; // of the places
};

static int compare_contexts(const void *first, const void *second)
{
    const struct context *a = first, *b = second;
    int order = a->pid != b->pid ? COMPARE(a->pid, b->pid) : COMPARE(a->tid, b->tid);
    order = order ? order : text_compare(a->thread_name, b->thread_name);
    order = order ? order : COMPARE(a->input, b->input);
    order = order ? order : COMPARE(a->interval, b->interval);
    return order ? order : COMPARE(a->cpu, b->cpu);
}

static struct context context_of(const struct source *source)
{
    return (struct context){.thread_name = source->thread_name,
                            .pid = source->pid,
                            .tid = source->tid,
                            .cpu = source->cpu,
                            .input = source->input,
                            .interval = source->interval};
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
            context->thread_name = string_pool_add_string(profile->strings, context->thread_name);
        profile->contexts.items[kept++] = *context;
    }
    profile->contexts.count = kept;
}

// Turns a counter's rows into tallies that still lack their locations, and notes their places.
static void move_rows(void *context, size_t task, unsigned worker)
{
    (void)worker;
    struct merging *merging = context;
    struct counter *counter = merging->counters[task];
    struct profile *profile = merging->profile;
    SCOPED_FREE uint32_t *contexts = allocate(counter->sources.count, sizeof *contexts);
    vector_each(source, &counter->sources) {
        struct context wanted = context_of(&source->key);
        const struct context *found =
            bsearch(&wanted, profile->contexts.items, profile->contexts.count, sizeof wanted,
                    compare_contexts);
        contexts[vector_index(&counter->sources, source)] = vector_index(&profile->contexts, found);
    }
    vector_each(row, &counter->rows) {
        size_t id = counter->first_tally + vector_index(&counter->rows, row);
        merging->places.items[id] = (struct place){row->key.offset, row->key.image};
        profile->tallies.items[id] = (struct tally){
            .context = contexts[row->key.source],
            .event = counter->sources.items[row->key.source].key.event,
            .doubts = row->key.doubts,
            .callers = row->key.callers,
            .cost = row->cost,
        };
    }
    map_deinit(&counter->rows);
}

static unsigned jobs_for_tallies(const struct profile *profile)
{
    return MINIMUM(profile->jobs, 1 + profile->tallies.count / ROWS_PER_WORKER);
}

static void add_tallies(struct merging *merging)
{
    struct profile *profile = merging->profile;
    size_t site_count = 0;
    profile->largest_periods = allocate(profile->events->count, sizeof *profile->largest_periods);
    for (size_t i = 0; i < merging->count; i++) {
        struct counter *counter = merging->counters[i];
        counter_finish(counter);
        counter->first_tally = profile->tallies.count;
        profile->tallies.count += counter->rows.count;
        site_count += counter->stacks.sites.count;
        for (size_t event = 0; event < profile->events->count; event++)
            profile->largest_periods[event] =
                MAXIMUM(profile->largest_periods[event], counter->largest_periods[event]);
    }
    vector_reserve(&profile->tallies, profile->tallies.count);
    vector_reserve(&merging->places, profile->tallies.count + site_count);
    merging->places.count = profile->tallies.count;
    workers_run(jobs_for_tallies(profile), merging->count, move_rows, merging);
}

// Turns each tally's callers from a node of its counter into a stack of the profile.
static void merge_stacks(const struct merging *merging)
{
    struct counter *const *counters = merging->counters;
    struct profile *profile = merging->profile;
    const uint32_t *site_locations = merging->locations + profile->tallies.count;
    SCOPED_FREE struct stack_share *shares = allocate(merging->count, sizeof *shares);
    for (size_t i = 0; i < merging->count; site_locations += counters[i++]->stacks.sites.count)
        shares[i] = (struct stack_share){&counters[i]->stacks, site_locations};
    stack_tables_merge(shares, merging->count, profile);
    for (size_t i = merging->count, end = profile->tallies.count; i-- > 0;) {
        for (; profile->is_by_stack && end > counters[i]->first_tally; end--) {
            uint32_t *callers = &profile->tallies.items[end - 1].callers;
            *callers = shares[i].stacks[*callers];
        }
        free(shares[i].stacks);
    }
}

static void join_functions(struct profile *profile)
{
    profile_join_parts(profile);
    profile->names =
        name_cache_create(profile->images, profile->functions.items, profile->functions.count);
    profile_find_leaders(profile);
}

// Neither can be divided, but they need nothing of each other.
static void join_functions_or_merge_stacks(void *context, size_t task, unsigned worker)
{
    (void)worker;
    const struct merging *merging = context;
    if (task == 0)
        join_functions(merging->profile);
    else
        merge_stacks(merging);
}

// Notes in `firsts` where the places of each state begin, by counter and then by collector.
static void list_collected_places(struct counter *const *counters, size_t count, place_list *places,
                                  size_t *firsts)
{
    for (size_t i = 0; i < count; i++) {
        for (size_t which = 0; which < COLLECTOR_COUNT; which++) {
            *firsts++ = places->count;
            if (counters[i]->collected[which] && collectors[which]->list_places)
                collectors[which]->list_places(counters[i]->collected[which], places);
        }
    }
}

static void merge_collected(struct counter *const *counters, size_t count,
                            const uint32_t *locations, const size_t *firsts,
                            struct profile *profile)
{
    for (size_t which = 0; count && which < COLLECTOR_COUNT; which++) {
        if (!counters[0]->collected[which])
            continue;
        for (size_t i = 0; i < count; i++)
            collectors[which]->merge(counters[i]->collected[which],
                                     locations + firsts[i * COLLECTOR_COUNT + which], profile);
        if (collectors[which]->finish)
            collectors[which]->finish(profile);
    }
}

// What queries rely on. The lists that grow with the variety of stacks are too long to go through.
static void check_profile(const struct profile *profile)
{
    const struct location *locations = profile->locations.items;
    for (size_t id = 0; id < profile->locations.count; id++) {
        assert(locations[id].function < profile->functions.count);
        assert(profile->functions.items[locations[id].function].image == locations[id].image);
        assert(id == 0 || locations[id - 1].image < locations[id].image ||
               (locations[id - 1].image == locations[id].image &&
                locations[id - 1].address < locations[id].address));
    }
    vector_each(function, &profile->functions)
        assert(function->leader_after <= profile->functions.count);
    assert(profile->stacks.items[NO_CALLERS].end == profile->stacks.count);
}

void counters_merge(struct counter *const *counters, size_t count, struct profile *profile)
{
    SCOPED_VECTOR VECTOR(struct counter *) used = {0};
    for (size_t i = 0; i < count; i++) {
        if (counters[i])
            vector_push(&used, counters[i]);
    }
    struct merging merging = {.counters = used.items, .count = used.count, .profile = profile};
    profile->strings = allocate(1, sizeof *profile->strings);
    merge_contexts(used.items, used.count, profile);

    // All places are named at once.
    add_tallies(&merging);
    place_list *places = &merging.places;
    vector_each(counter, &used) {
        vector_each(site, &(*counter)->stacks.sites)
            vector_push(places, (struct place){site->key.offset, site->key.image});
    }
    SCOPED_FREE size_t *firsts = allocate(used.count * COLLECTOR_COUNT, sizeof *firsts);
    list_collected_places(used.items, used.count, places, firsts);
    SCOPED_FREE uint32_t *locations = reallocate(NULL, places->count, sizeof *locations);
    profile_name_places(profile, places->items, places->count, locations);
    vector_deinit(places);
    for (size_t i = 0; i < profile->tallies.count; i++)
        profile->tallies.items[i].location = locations[i];

    merging.locations = locations;
    workers_run(profile->is_by_stack ? jobs_for_tallies(profile) : 1, 2,
                join_functions_or_merge_stacks, &merging);
    merge_collected(used.items, used.count, locations, firsts, profile);
    check_profile(profile);
}
