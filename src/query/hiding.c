#include "query/hiding.h"

#include "query/frames.h"
#include "query/patterns.h"

static void set_matches(struct selection *selection, const char *option,
                        const string_list *patterns, bool *is_hidden, bool value)
{
    vector_each(pattern, patterns) {
        SCOPED_VECTOR id_list routines = {0};
        find_routines_of_code(selection, *pattern, &routines);
        vector_each(routine, &routines)
            is_hidden[*routine] = value;
        if (!routines.count)
            note_unmatched(selection, option, *pattern);
    }
}

// The markers of what a stack lacks stay unless they are named: the missing frames might be shown.
static bool *find_hidden_routines(struct selection *selection, const struct stack_shape *shape)
{
    const struct frames *frames = selection_frames(selection);
    bool *is_hidden = allocate(frames_routine_count(frames), sizeof *is_hidden);
    for (uint32_t id = 0; shape->shown.count && id < frames_routine_count(frames); id++)
        is_hidden[id] = !image_is_marker(routine_entry(frames, id)->image);
    set_matches(selection, "show", &shape->shown, is_hidden, false);
    set_matches(selection, "hide", &shape->hidden, is_hidden, true);
    return is_hidden;
}

// The first frame of a location that stays, or the next location's first.
static uint32_t first_shown(const struct frames *frames, const bool *is_hidden, uint32_t location)
{
    uint32_t frame = frames->firsts[location];
    while (frame < frames->firsts[location + 1] && is_hidden[frames->frames.items[frame].routine])
        frame++;
    return frame;
}

// For each location, one more than the routine that it calls on every stack; else NO_ID, or zero if
// it calls none.
static uint32_t *find_sole_callees(const struct frames *frames, const bool *is_hidden)
{
    const struct profile *profile = frames->profile;
    uint32_t *callees = allocate(profile->locations.count, sizeof *callees);
    size_t stack_count = profile->stacks.count;
    for (size_t i = NO_CALLERS + 1; i < stack_count + profile->tallies.count; i++) {
        const struct tally *tally =
            i < stack_count ? NULL : &profile->tallies.items[i - stack_count];
        struct stack call =
            tally ? (struct stack){tally->callers, tally->location} : profile->stacks.items[i];
        if (tally)
            callees[call.location] = NO_ID;
        if (call.parent == NO_CALLERS)
            continue;
        uint32_t frame = first_shown(frames, is_hidden, call.location);
        uint32_t after = frame < frames->firsts[call.location + 1]
                             ? frames->frames.items[frame].routine + 1
                             : NO_ID;
        uint32_t *callee = &callees[profile->stacks.items[call.parent].location];
        *callee = !*callee || *callee == after ? after : NO_ID;
    }
    return callees;
}

bool *selection_hide_frames(struct selection *selection, const struct stack_shape *shape)
{
    SCOPED_FREE bool *is_hidden = find_hidden_routines(selection, shape);
    struct frames *frames = selection->frames;
    SCOPED_FREE uint32_t *callees =
        shape->folds_recursion ? find_sole_callees(frames, is_hidden) : NULL;
    size_t location_count = selection->profile->locations.count;
    bool *is_gone = allocate(location_count, sizeof *is_gone);
    struct frame *all = frames->frames.items;
    uint32_t kept = 0;
    for (uint32_t location = 0; location < location_count; location++) {
        uint32_t first = kept, end = frames->firsts[location + 1];
        is_gone[location] = first_shown(frames, is_hidden, location) == end;
        for (uint32_t id = frames->firsts[location]; id < end; id++) {
            if (is_hidden[all[id].routine] && !is_gone[location])
                continue;
            if (callees && kept > first && all[kept - 1].routine == all[id].routine)
                all[kept - 1].depth = all[id].depth;
            else
                all[kept++] = all[id];
        }
        // A compiler inlines the first level of `f` into `main`, and that calls the real `f`.
        if (callees && kept > first + 1 && callees[location] == all[kept - 1].routine + 1)
            kept--;
        frames->firsts[location] = first;
    }
    frames->firsts[location_count] = frames->frames.count = kept;
    return is_gone;
}
