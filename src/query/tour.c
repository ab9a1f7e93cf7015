#include "query/tour.h"

void tour_list_tallies(const struct selection *selection, uint32_t series, id_list *tallies)
{
    const struct profile *profile = selection->profile;
    SCOPED_FREE uint32_t *places = allocate(profile->stacks.count + 1, sizeof *places);
    vector_each(tally, &profile->tallies)
        places[tally->callers + 1] += selection_series_of(selection, tally) == series;
    for (size_t stack = 0; stack < profile->stacks.count; stack++)
        places[stack + 1] += places[stack];
    tallies->count = places[profile->stacks.count];
    vector_reserve(tallies, tallies->count);
    vector_each(tally, &profile->tallies) {
        if (selection_series_of(selection, tally) == series)
            tallies->items[places[tally->callers]++] = vector_index(&profile->tallies, tally);
    }
}

struct stop {
    uint32_t stack;
    struct cost total;
};

struct touring {
    struct tour *tour;
    const struct stack *stacks;
    VECTOR(struct stop) path;
    uint32_t depth;
};

static ALWAYS_INLINE uint32_t first_item(const struct tour *tour, uint32_t location)
{
    return tour->firsts ? tour->firsts[location] : location;
}

static ALWAYS_INLINE void enter(struct touring *touring, uint32_t location)
{
    struct tour *tour = touring->tour;
    uint32_t end = first_item(tour, location + 1);
    for (uint32_t item = first_item(tour, location); item < end; item++)
        tour->enter(tour, item, ++touring->depth);
}

static ALWAYS_INLINE void leave(struct touring *touring, uint32_t location, struct cost total,
                                bool is_sampled)
{
    struct tour *tour = touring->tour;
    uint32_t first = first_item(tour, location);
    for (uint32_t item = first_item(tour, location + 1); item-- > first; is_sampled = false)
        tour->leave(tour, item, touring->depth--, total, is_sampled);
    cost_add(&vector_last(&touring->path)->total, total);
}

// Stacks come in order, so one that `wanted` does not extend is done with.
static ALWAYS_INLINE void climb_towards(struct touring *touring, uint32_t wanted)
{
    while (touring->path.count > 1 &&
           wanted >= touring->stacks[vector_last(&touring->path)->stack].end) {
        struct stop stop = touring->path.items[--touring->path.count];
        leave(touring, touring->stacks[stop.stack].location, stop.total, false);
    }
}

static ALWAYS_INLINE void descend_to(struct touring *touring, uint32_t wanted)
{
    const struct stack *stacks = touring->stacks;
    uint32_t reached = vector_last(&touring->path)->stack;
    size_t known = touring->path.count;
    for (uint32_t stack = wanted; stack != reached; stack = stacks[stack].parent)
        touring->path.count++;
    vector_reserve(&touring->path, touring->path.count);
    for (size_t at = touring->path.count; at-- > known; wanted = stacks[wanted].parent)
        touring->path.items[at] = (struct stop){wanted};
    for (size_t at = known; at < touring->path.count; at++)
        enter(touring, stacks[touring->path.items[at].stack].location);
}

void tour_run(struct tour *tour, const struct profile *profile, const uint32_t *tallies,
              size_t count)
{
    enum {
        LOOK_AHEAD = 8
    };
    struct touring touring = {tour, profile->stacks.items};
    vector_push(&touring.path, (struct stop){NO_CALLERS});
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(&profile->tallies.items[tallies[MINIMUM(i + LOOK_AHEAD, count - 1)]]);
        const struct tally *tally = &profile->tallies.items[tallies[i]];
        climb_towards(&touring, tally->callers);
        descend_to(&touring, tally->callers);
        enter(&touring, tally->location);
        leave(&touring, tally->location, tally->cost, true);
    }
    climb_towards(&touring, NO_ID);
    vector_deinit(&touring.path);
}

void tour_series(struct tour *tour, const struct selection *selection, uint32_t series)
{
    SCOPED_VECTOR id_list tallies = {0};
    tour_list_tallies(selection, series, &tallies);
    tour_run(tour, selection->profile, tallies.items, tallies.count);
}
