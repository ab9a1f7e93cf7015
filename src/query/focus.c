#include "query/focus.h"

#include "query/frames.h"
#include "query/match.h"
#include "query/patterns.h"

enum mark {
    MARK_FOCUSED = 1 << 0,
    MARK_IGNORED = 1 << 1
};

uint8_t *gather_along_stacks(const struct profile *profile, const uint8_t *of_location)
{
    uint8_t *of_stack = allocate(profile->stacks.count, sizeof *of_stack);
    for (size_t id = NO_CALLERS + 1; id < profile->stacks.count; id++) {
        const struct stack *stack = &profile->stacks.items[id];
        of_stack[id] = of_stack[stack->parent] | of_location[stack->location];
    }
    return of_stack;
}

static void mark_routines(struct selection *selection, const string_list *patterns, enum mark mark,
                          uint8_t *of_routine)
{
    vector_each(pattern, patterns) {
        SCOPED_VECTOR id_list routines = {0};
        find_routines_by_name(selection, *pattern, &routines);
        vector_each(routine, &routines)
            of_routine[*routine] |= mark;
        if (routines.count)
            continue;
        if (mark == MARK_FOCUSED && !selection->missed_focus)
            selection->missed_focus = *pattern;
        note_unmatched(selection, mark == MARK_FOCUSED ? "focus" : "ignore", *pattern);
    }
}

void selection_focus(struct selection *selection, const struct selection_request *request)
{
    if (!request->focused.count && !request->ignored.count)
        return;
    const struct profile *profile = selection->profile;
    const struct frames *frames = selection_frames(selection);
    SCOPED_FREE uint8_t *of_routine = allocate(frames_routine_count(frames), sizeof *of_routine);
    mark_routines(selection, &request->focused, MARK_FOCUSED, of_routine);
    mark_routines(selection, &request->ignored, MARK_IGNORED, of_routine);

    selection->location_marks = allocate(profile->locations.count, sizeof(uint8_t));
    vector_each(frame, &frames->frames)
        selection->location_marks[frame->location] |= of_routine[frame->routine];
    selection->stack_marks = gather_along_stacks(profile, selection->location_marks);
    selection->wanted_marks = request->focused.count ? MARK_FOCUSED : 0;
}

struct error *selection_check_focus(const struct selection *selection)
{
    return selection->missed_focus
               ? error_about("--focus", match_error(selection, selection->missed_focus))
               : NULL;
}
