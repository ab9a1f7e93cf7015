#include "query/reshaping.h"

#include "base/sort.h"
#include "profile/stacks/stack_merge.h"
#include "query/frames.h"
#include "query/hiding.h"
#include "query/traversal.h"

#include <assert.h>

// A location of the recorded stack that is being traversed.
struct step {
    uint32_t location;
    uint32_t top;       // the innermost step that stays, up to this one; or NO_ID
    uint32_t caller;    // the step that this one follows in the new stack; or NO_ID
    uint32_t node;      // of the new stack up to here, once something is called from it
    uint32_t first_new; // in `new_routines`; they end where the next step's begin
};

struct reshaping {
    struct traversal traversal;
    const struct frames *frames;
    const struct stand_ins *stand_ins;
    struct profile *profile;
    bool *is_hidden, *is_return; // for each location
    struct stack_table table;
    VECTOR(struct step) steps;
    const uint32_t *next_tally;

    // Only for folding.
    uint32_t *open_calls; // of each routine
    id_list new_routines; // for each step, those that the new stack has no further out
};

static uint32_t node_of(struct reshaping *reshaping, uint32_t id)
{
    if (id == NO_ID)
        return NO_CALLERS;
    assert(reshaping->steps.items);
    struct step *steps = reshaping->steps.items, *step = &steps[id];
    if (!step->node) {
        uint32_t site =
            stack_table_site(&reshaping->table,
                             (struct site_key){.offset = step->location,
                                               .is_return = reshaping->is_return[step->location]});
        step->node = stack_table_call(
            &reshaping->table, step->caller == NO_ID ? NO_CALLERS : steps[step->caller].node, site);
    }
    return step->node;
}

static bool runs_routine(const struct frames *frames, uint32_t location, uint32_t routine)
{
    for (uint32_t frame = frames->firsts[location]; frame < frames->firsts[location + 1]; frame++) {
        if (frames->frames.items[frame].routine == routine)
            return true;
    }
    return false;
}

static uint32_t outermost_routine(const struct frames *frames, uint32_t location)
{
    return frames->frames.items[frames->firsts[location]].routine;
}

// A call takes the place of an earlier one of its routine, unless the stack would lose a routine by
// that. So no routine's total changes, and each call that is left was really made.
//
//     main walk walk walk          becomes   main walk
//     main sum term sum term read  becomes   main sum term read
//     main sum term sum read       stays, since `term` is there only once
static void fold_step(struct reshaping *reshaping, struct step *step)
{
    const struct frames *frames = reshaping->frames;
    const struct step *steps = reshaping->steps.items;
    id_list *news = &reshaping->new_routines;
    uint32_t routine = outermost_routine(frames, step->location);
    for (uint32_t id = reshaping->open_calls[routine] ? step->caller : NO_ID; id != NO_ID;
         id = steps[id].caller) {
        for (uint32_t i = steps[id].first_new; i < steps[id + 1].first_new; i++) {
            uint32_t at_stake = news->items[i];
            if (!runs_routine(frames, step->location, at_stake)) {
                news->count = step->first_new;
                return;
            }
            vector_push(news, at_stake);
        }
        if (outermost_routine(frames, steps[id].location) == routine) {
            step->caller = steps[id].caller;
            return;
        }
    }
    news->count = step->first_new;
}

static void count_open_calls(struct reshaping *reshaping, uint32_t location, int change)
{
    const struct frames *frames = reshaping->frames;
    for (uint32_t frame = frames->firsts[location]; frame < frames->firsts[location + 1]; frame++) {
        uint32_t routine = frames->frames.items[frame].routine;
        if (!reshaping->open_calls[routine])
            vector_push(&reshaping->new_routines, routine);
        reshaping->open_calls[routine] += change;
    }
}

static void enter(struct traversal *traversal, uint32_t location, uint32_t depth)
{
    (void)depth;
    struct reshaping *reshaping = (struct reshaping *)traversal;
    uint32_t id = reshaping->steps.count, top = id ? reshaping->steps.items[id - 1].top : NO_ID;
    struct step *step = vector_push(&reshaping->steps,
                                    (struct step){.location = location,
                                                  .top = reshaping->is_hidden[location] ? top : id,
                                                  .caller = top,
                                                  .first_new = reshaping->new_routines.count});
    if (step->top != id)
        return;
    if (reshaping->open_calls) {
        fold_step(reshaping, step);
        count_open_calls(reshaping, location, 1);
    }
    node_of(reshaping, step->caller);
}

// A root or a cut is no place for a sample.
static void move_tally(struct reshaping *reshaping, struct tally *tally, uint32_t top)
{
    const struct profile *profile = reshaping->profile;
    const struct step *step = top == NO_ID ? NULL : &reshaping->steps.items[top];
    if (!step || step->location >= reshaping->stand_ins->hidden ||
        profile->locations.items[step->location].image == IMAGE_ID_CUT_STACK) {
        tally->location = reshaping->stand_ins->hidden;
        tally->callers = node_of(reshaping, top);
    } else {
        tally->doubts = step->location == tally->location ? tally->doubts : 0;
        tally->location = step->location;
        tally->callers = node_of(reshaping, step->caller);
    }
}

static void leave(struct traversal *traversal, uint32_t location, uint32_t depth, struct cost total,
                  bool is_sampled)
{
    (void)depth;
    (void)total;
    struct reshaping *reshaping = (struct reshaping *)traversal;
    const struct step *step = vector_last(&reshaping->steps);
    if (is_sampled)
        move_tally(reshaping, &reshaping->profile->tallies.items[*reshaping->next_tally++],
                   step->top);
    if (reshaping->open_calls && !reshaping->is_hidden[location])
        count_open_calls(reshaping, location, -1);
    reshaping->new_routines.count = step->first_new;
    reshaping->steps.count--;
}

// Copies the tallies, and traverses those that are selected, one root after another.
static void move_tallies(struct reshaping *reshaping, const struct selection *selection)
{
    const struct profile *counted = selection->profile;
    const id_list *roots = &reshaping->stand_ins->roots;
    SCOPED_VECTOR VECTOR(struct sort_item) order = {0};
    vector_each(tally, &counted->tallies) {
        struct tally *copy = vector_push(&reshaping->profile->tallies, *tally);
        uint64_t root = roots->count ? roots->items[tally->context] : 0;
        if (selection_takes_stack(selection, tally->location, tally->callers)) {
            vector_push(&order, (struct sort_item){root << 32 | tally->callers,
                                                   vector_index(&counted->tallies, tally)});
        } else {
            copy->location = reshaping->stand_ins->unselected;
            copy->callers = NO_CALLERS;
        }
    }
    sort_by_key(order.items, order.count);
    SCOPED_VECTOR id_list tallies = {0};
    for (size_t i = 0; i < order.count; tallies.count = 0) {
        uint32_t root = order.items[i].key >> 32;
        for (; i < order.count && order.items[i].key >> 32 == root; i++)
            vector_push(&tallies, order.items[i].index);
        reshaping->next_tally = tallies.items;
        if (root)
            enter(&reshaping->traversal, root, 0);
        traverse_tallies(&reshaping->traversal, counted, tallies.items, tallies.count);
        if (root)
            leave(&reshaping->traversal, root, 0, (struct cost){0}, false);
    }
}

// Turns the table's nodes into the profile's stacks.
static void number_stacks(struct profile *profile, const struct stack_table *table)
{
    SCOPED_VECTOR id_list locations = {0};
    vector_each(site, &table->sites)
        vector_push(&locations, site->key.offset);
    struct stack_share share = {table, locations.items};
    stack_tables_merge(&share, 1, profile);
    vector_each(tally, &profile->tallies)
        tally->callers = share.stacks[tally->callers];
    free(share.stacks);
}

static bool *find_return_addresses(const struct profile *profile)
{
    bool *is_return = allocate(profile->locations.count, sizeof *is_return);
    for (size_t id = NO_CALLERS + 1; id < profile->stacks.count; id++)
        is_return[profile->stacks.items[id].location] |= profile->stacks.items[id].is_return;
    return is_return;
}

void selection_reshape(struct selection *selection, const struct stack_shape *shape,
                       const struct stand_ins *stand_ins)
{
    const struct profile *counted = selection->profile;
    struct profile *profile = allocate(1, sizeof *profile);
    *profile = *counted;
    memset(&profile->stacks, 0, sizeof profile->stacks);
    memset(&profile->tallies, 0, sizeof profile->tallies);
    struct reshaping reshaping = {.traversal = {.enter = enter, .leave = leave},
                                  .frames = selection_frames(selection),
                                  .stand_ins = stand_ins,
                                  .profile = profile,
                                  .is_hidden = selection_hide_frames(selection, shape),
                                  .is_return = find_return_addresses(counted)};
    vector_each(root, &stand_ins->roots)
        reshaping.is_hidden[*root] = false;
    if (shape->folds_recursion)
        reshaping.open_calls = allocate(frames_routine_count(reshaping.frames), sizeof(uint32_t));
    move_tallies(&reshaping, selection);
    number_stacks(profile, &reshaping.table);
    selection->profile = selection->frames->profile = profile;
    selection->reshaped = (struct reshaped){.counted = counted,
                                            .profile = profile,
                                            .is_return = reshaping.is_return,
                                            .unselected = stand_ins->unselected,
                                            .hides_frames = shape_hides_frames(shape)};

    free(reshaping.is_hidden);
    stack_table_deinit(&reshaping.table);
    vector_deinit(&reshaping.steps);
    free(reshaping.open_calls);
    vector_deinit(&reshaping.new_routines);
}

void reshaped_deinit(struct reshaped *reshaped)
{
    if (!reshaped->profile)
        return;
    vector_deinit(&reshaped->profile->stacks);
    vector_deinit(&reshaped->profile->tallies);
    free(reshaped->profile);
    free(reshaped->is_return);
}
