#include "export/html/stacks.h"

#include "base/sort.h"
#include "query/waits.h"

struct stack_walk {
    struct traversal traversal;
    struct page_stacks *stacks;
    const struct location_marks *marks;
    uint32_t *page_frame_of; // for each of the selection's frames, or NO_ID
    struct cost *costs;      // of the same
    const uint32_t *tally;   // the next to be reached
    uint32_t measure, call;
};

static uint32_t host_of(const struct profile *profile, uint32_t location)
{
    return profile_function_leader(profile, profile->locations.items[location].function);
}

static uint32_t waiting_spot_of(const struct stack_walk *walk, uint32_t location)
{
    const struct page_stacks *stacks = walk->stacks;
    bool has_waits =
        stacks->selection->series.items[stacks->series[walk->measure]].event->times_waits;
    return has_waits ? walk->marks->waiting_spot[location] : NO_ID;
}

// `spot` is that of a sample in the frame, or NO_ID.
static uint32_t add_frame(struct stack_walk *walk, uint32_t id, uint32_t spot)
{
    const struct frames *routines = walk->stacks->routines;
    struct frame own = routines->frames.items[id];
    bool is_outermost = id == routines->firsts[own.location];
    bool is_innermost = id + 1 == routines->firsts[own.location + 1];
    if (is_innermost && spot == NO_ID)
        spot = waiting_spot_of(walk, own.location);
    struct page_frame_key key = {.outer = is_outermost ? NO_ID : walk->page_frame_of[id - 1],
                                 .routine = own.routine,
                                 .host = host_of(routines->profile, own.location),
                                 .loop = is_innermost ? walk->marks->loop[own.location] : NO_ID,
                                 .spot = spot,
                                 .measure = walk->measure};
    if (map_add(&walk->stacks->frames, key))
        *vector_last(&walk->stacks->frames) = (struct page_frame){
            .key = key, .is_inlined = frame_is_inlined(routines, id), .costliest = id};
    return map_intern(&walk->stacks->frames, key);
}

static void enter(struct traversal *traversal, uint32_t frame, uint32_t depth)
{
    struct stack_walk *walk = (struct stack_walk *)traversal;
    if (walk->page_frame_of[frame] == NO_ID)
        walk->page_frame_of[frame] = add_frame(walk, frame, NO_ID);
    walk->call = map_intern(&walk->stacks->calls,
                            (struct page_call_key){walk->call, walk->page_frame_of[frame]});
    struct traversal *totals = &walk->stacks->totals[walk->measure].traversal;
    totals->enter(totals, frame, depth);
}

static void leave(struct traversal *traversal, uint32_t frame, uint32_t depth, struct cost total,
                  bool is_sampled)
{
    struct stack_walk *walk = (struct stack_walk *)traversal;
    struct page_stacks *stacks = walk->stacks;
    uint32_t id = walk->page_frame_of[frame], caller = stacks->calls.items[walk->call].key.caller;
    if (is_sampled) {
        const struct tally *tally = &stacks->selection->profile->tallies.items[*walk->tally];
        id = add_frame(walk, frame, walk->marks->spot[*walk->tally++]);
        uint32_t call = map_intern(&stacks->calls, (struct page_call_key){caller, id});
        map_entry(&stacks->sampled, (struct sampled_stack){tally->location, tally->callers})->call =
            call;
        vector_push(&stacks->whole,
                    (struct portion){.cell = walk->measure, .call = call, .cost = total});
    }
    struct page_frame *own = &stacks->frames.items[id];
    cost_add(&own->cost, total);
    cost_add(&walk->costs[frame], total);
    if (cost_compare(walk->costs[frame], own->cost_of_costliest) < 0) {
        own->costliest = frame;
        own->cost_of_costliest = walk->costs[frame];
    }
    walk->call = caller;
    struct traversal *totals = &stacks->totals[walk->measure].traversal;
    totals->leave(totals, frame, depth, total, is_sampled);
}

// Calls are numbered as they are met, which must not depend on how the work was divided.
static void order_tallies(const struct profile *profile, id_list *tallies)
{
    SCOPED_FREE struct sort_item *order = allocate(tallies->count, sizeof *order);
    for (size_t i = 0; i < tallies->count; i++) {
        const struct tally *tally = &profile->tallies.items[tallies->items[i]];
        order[i] =
            (struct sort_item){(uint64_t)tally->callers << 32 | tally->location, tallies->items[i]};
    }
    sort_by_key(order, tallies->count);
    for (size_t i = 0; i < tallies->count; i++)
        tallies->items[i] = order[i].index;
}

static void add_measure(struct page_stacks *stacks, uint32_t measure,
                        const struct location_marks *marks)
{
    const struct frames *routines = stacks->routines;
    SCOPED_FREE uint32_t *page_frame_of = allocate_ids(routines->frames.count);
    SCOPED_FREE struct cost *costs = allocate(routines->frames.count, sizeof *costs);
    SCOPED_VECTOR id_list tallies = {0};
    traversal_list_tallies(stacks->selection, stacks->series[measure], &tallies);
    order_tallies(stacks->selection->profile, &tallies);
    struct stack_walk walk = {.traversal = {routines->firsts, enter, leave},
                              .stacks = stacks,
                              .marks = marks,
                              .page_frame_of = page_frame_of,
                              .costs = costs,
                              .tally = tallies.items,
                              .measure = measure,
                              .call = NO_ID};
    traverse_tallies(&walk.traversal, stacks->selection->profile, tallies.items, tallies.count);
}

static void choose_measures(struct page_stacks *stacks)
{
    const struct selection *selection = stacks->selection;
    const struct series *waits = selection_wait_series(selection, OFF_CPU_EVENT);
    stacks->measure_count = 1;
    if (waits && !selection->series.items->event->times_waits)
        stacks->series[stacks->measure_count++] = vector_index(&selection->series, waits);
}

void page_stacks_init(struct page_stacks *stacks, const struct selection *selection,
                      const struct location_marks *marks)
{
    const struct frames *routines = selection_frames(selection);
    *stacks = (struct page_stacks){selection, routines};
    choose_measures(stacks);

    size_t count = routines->frames.count;
    SCOPED_FREE uint32_t *routine_of = allocate_ids(count), *owners = allocate_ids(count);
    for (size_t id = 0; id < count; id++) {
        routine_of[id] = routines->frames.items[id].routine;
        owners[id] = host_of(selection->profile, routines->frames.items[id].location);
    }
    for (uint32_t measure = 0; measure < stacks->measure_count; measure++) {
        struct totals *totals = &stacks->totals[measure];
        totals_init(totals, (struct location_sets){.count = frames_routine_count(routines),
                                                   .sets = routine_of});
        totals->owners = owners;
        add_measure(stacks, measure, marks);
        totals->sets = totals->owners = NULL;
    }
    portions_merge(&stacks->whole);
}

void page_stacks_deinit(struct page_stacks *stacks)
{
    map_deinit(&stacks->frames);
    map_deinit(&stacks->calls);
    map_deinit(&stacks->sampled);
    vector_deinit(&stacks->whole);
    for (size_t measure = 0; measure < stacks->measure_count; measure++)
        totals_deinit(&stacks->totals[measure]);
}
