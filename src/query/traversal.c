#include "query/traversal.h"

void traversal_list_tallies(const struct selection *selection, uint32_t series, id_list *tallies)
{
    const struct profile *profile = selection->profile;
    SCOPED_FREE uint32_t *starts = allocate(profile->stacks.count + 1, sizeof *starts);
    vector_each(tally, &profile->tallies)
        starts[tally->callers + 1] += selection_series_of(selection, tally) == series;
    for (size_t stack = 0; stack < profile->stacks.count; stack++)
        starts[stack + 1] += starts[stack];
    tallies->count = starts[profile->stacks.count];
    vector_reserve(tallies, tallies->count);
    vector_each(tally, &profile->tallies) {
        if (selection_series_of(selection, tally) == series)
            tallies->items[starts[tally->callers]++] = vector_index(&profile->tallies, tally);
    }
}

struct stop {
    uint32_t stack;
    struct cost total;
};

struct traversing {
    struct traversal *traversal;
    const struct stack *stacks;
    VECTOR(struct stop) path;
    uint32_t depth;
};

static ALWAYS_INLINE uint32_t first_item(const struct traversal *traversal, uint32_t location)
{
    return traversal->firsts ? traversal->firsts[location] : location;
}

static ALWAYS_INLINE void enter(struct traversing *traversing, uint32_t location)
{
    struct traversal *traversal = traversing->traversal;
    uint32_t end = first_item(traversal, location + 1);
    for (uint32_t item = first_item(traversal, location); item < end; item++)
        traversal->enter(traversal, item, ++traversing->depth);
}

static ALWAYS_INLINE void leave(struct traversing *traversing, uint32_t location, struct cost total,
                                bool is_sampled)
{
    struct traversal *traversal = traversing->traversal;
    uint32_t first = first_item(traversal, location);
    for (uint32_t item = first_item(traversal, location + 1); item-- > first; is_sampled = false)
        traversal->leave(traversal, item, traversing->depth--, total, is_sampled);
    cost_add(&vector_last(&traversing->path)->total, total);
}

// Stacks come in order, so one that `wanted` does not extend is done with.
static ALWAYS_INLINE void climb_towards(struct traversing *traversing, uint32_t wanted)
{
    while (traversing->path.count > 1 &&
           wanted >= traversing->stacks[vector_last(&traversing->path)->stack].end) {
        struct stop stop = traversing->path.items[--traversing->path.count];
        leave(traversing, traversing->stacks[stop.stack].location, stop.total, false);
    }
}

static ALWAYS_INLINE void descend_to(struct traversing *traversing, uint32_t wanted)
{
    const struct stack *stacks = traversing->stacks;
    uint32_t reached = vector_last(&traversing->path)->stack;
    size_t known = traversing->path.count;
    for (uint32_t stack = wanted; stack != reached; stack = stacks[stack].parent)
        traversing->path.count++;
    vector_reserve(&traversing->path, traversing->path.count);
    for (size_t at = traversing->path.count; at-- > known; wanted = stacks[wanted].parent)
        traversing->path.items[at] = (struct stop){wanted};
    for (size_t at = known; at < traversing->path.count; at++)
        enter(traversing, stacks[traversing->path.items[at].stack].location);
}

void traverse_tallies(struct traversal *traversal, const struct profile *profile,
                      const uint32_t *tallies, size_t count)
{
    enum {
        LOOK_AHEAD = 8
    };
    struct traversing traversing = {traversal, profile->stacks.items};
    vector_push(&traversing.path, (struct stop){NO_CALLERS});
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(&profile->tallies.items[tallies[MINIMUM(i + LOOK_AHEAD, count - 1)]]);
        const struct tally *tally = &profile->tallies.items[tallies[i]];
        climb_towards(&traversing, tally->callers);
        descend_to(&traversing, tally->callers);
        enter(&traversing, tally->location);
        leave(&traversing, tally->location, tally->cost, true);
    }
    climb_towards(&traversing, NO_ID);
    vector_deinit(&traversing.path);
}

void traverse_series(struct traversal *traversal, const struct selection *selection,
                     uint32_t series)
{
    SCOPED_VECTOR id_list tallies = {0};
    traversal_list_tallies(selection, series, &tallies);
    traverse_tallies(traversal, selection->profile, tallies.items, tallies.count);
}
