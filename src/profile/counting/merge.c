#include "base/text.h"
#include "profile/counting/compilations.h"
#include "profile/counting/counter_state.h"
#include "profile/counting/naming.h"
#include "profile/stacks/stack_merge.h"

#include <assert.h>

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

// Adds a counter's rows as tallies that still lack their locations, and notes their places.
static void add_tallies(const struct counter *counter, struct profile *profile, place_list *places)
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
        vector_push(places, (struct place){row->key.offset, row->key.image});
        vector_push(&profile->tallies,
                    (struct tally){
                        .context = contexts[row->key.source],
                        .event = counter->sources.items[row->key.source].key.event,
                        .doubts = row->key.doubts,
                        .callers = row->key.callers,
                        .cost = row->cost,
                    });
    }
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
    size_t row_count = 0, site_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (counters[i]) {
            vector_push(&used, counters[i]);
            row_count += counters[i]->rows.count;
            site_count += counters[i]->stacks.sites.count;
        }
    }
    profile->strings = allocate(1, sizeof *profile->strings);
    merge_contexts(used.items, used.count, profile);

    // All places are named at once: those of the rows, of the call sites, and of the collectors.
    profile->largest_periods = allocate(profile->events->count, sizeof *profile->largest_periods);
    vector_reserve(&profile->tallies, row_count);
    SCOPED_VECTOR place_list places = {0};
    vector_reserve(&places, row_count + site_count);
    vector_each(counter, &used) {
        (*counter)->first_tally = profile->tallies.count;
        add_tallies(*counter, profile, &places);
    }
    vector_each(counter, &used) {
        vector_each(site, &(*counter)->stacks.sites)
            vector_push(&places, (struct place){site->key.offset, site->key.image});
    }
    SCOPED_FREE size_t *firsts = allocate(used.count * COLLECTOR_COUNT, sizeof *firsts);
    list_collected_places(used.items, used.count, &places, firsts);

    SCOPED_FREE uint32_t *locations = reallocate(NULL, places.count, sizeof *locations);
    profile_name_places(profile, places.items, places.count, locations);
    for (size_t i = 0; i < row_count; i++)
        profile->tallies.items[i].location = locations[i];
    profile->names =
        name_cache_create(profile->images, profile->functions.items, profile->functions.count);
    profile_find_leaders(profile);
    merge_stacks(used.items, used.count, locations + row_count, profile);
    merge_collected(used.items, used.count, locations, firsts, profile);
    check_profile(profile);
}
