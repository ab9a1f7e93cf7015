#include "base/text.h"
#include "profile/counter_state.h"
#include "profile/naming.h"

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
                        .cost = row->cost,
                    });
    }
    vector_each(slice, &counter->slices)
        vector_push(&profile->activity.counts, *slice);
    for (size_t event = 0; event < profile->events->count; event++)
        profile->largest_periods[event] =
            MAXIMUM(profile->largest_periods[event], counter->largest_periods[event]);
}

void counters_merge(struct counter *const *counters, size_t count, struct profile *profile)
{
    SCOPED_VECTOR VECTOR(struct counter *) used = {0};
    size_t row_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (counters[i]) {
            vector_push(&used, counters[i]);
            row_count += counters[i]->rows.count;
        }
    }
    merge_contexts(used.items, used.count, profile);

    profile->largest_periods = allocate(profile->events->count, sizeof *profile->largest_periods);
    vector_reserve(&profile->tallies, row_count);
    SCOPED_FREE struct place *places = reallocate(NULL, row_count, sizeof *places);
    vector_each(counter, &used)
        add_tallies(*counter, profile, places);

    SCOPED_FREE uint32_t *locations = reallocate(NULL, row_count, sizeof *locations);
    profile_name_places(profile, places, row_count, locations);
    for (size_t i = 0; i < row_count; i++)
        profile->tallies.items[i].location = locations[i];
}
