#include "query/focus.h"

#include "code/names/demangle.h"
#include "query/frames.h"
#include "query/match.h"

#include <regex.h>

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

static void match_expression(const struct frames *frames, const char *pattern, id_list *routines)
{
    regex_t expression;
    if (regcomp(&expression, pattern, REG_EXTENDED | REG_NOSUB) != 0)
        return;
    SCOPED_VECTOR string_list raw_names = {0};
    SCOPED_BUFFER struct buffer alias = {0};
    for (uint32_t routine = 0; routine < frames_routine_count(frames); routine++) {
        const char *name = routine_name(frames, routine);
        bool fits = name && regexec(&expression, name, 0, NULL, 0) == 0;
        raw_names.count = 0;
        routine_list_raw_names(frames, routine, &raw_names);
        for (size_t i = 1; !fits && i < raw_names.count; i++) {
            alias.count = 0;
            name =
                demangle(raw_names.items[i], &alias) ? buffer_string(&alias) : raw_names.items[i];
            fits = regexec(&expression, name, 0, NULL, 0) == 0;
        }
        if (fits)
            vector_push(routines, routine_leader(frames, routine));
    }
    regfree(&expression);
}

// Names hold brackets and stars of their own, so a pattern is first taken as a name.
static void mark_routines(struct selection *selection, const string_list *patterns, enum mark mark,
                          uint8_t *of_routine)
{
    vector_each(pattern, patterns) {
        SCOPED_VECTOR id_list routines = {0};
        if (match_routines(selection, *pattern, &routines) == MATCH_NONE)
            match_expression(selection_frames(selection), *pattern, &routines);
        vector_each(routine, &routines)
            of_routine[*routine] |= mark;
        if (routines.count)
            continue;
        if (mark == MARK_FOCUSED && !selection->missed_focus)
            selection->missed_focus = *pattern;
        struct error *error = match_error(selection, *pattern);
        notes_add(&selection->notes, NOTE_NO_MATCH, 0, "--%s: %s",
                  mark == MARK_FOCUSED ? "focus" : "ignore", error->message);
        error_destroy(error);
    }
}

void selection_focus(struct selection *selection, const struct selection_request *request)
{
    if (!selection_request_needs_stacks(request))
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
