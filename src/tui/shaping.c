#include "tui/shaping.h"

#include "query/code_kind.h"
#include "query/positions.h"
#include "tui/state.h"

static const char *own_code[] = {"@own", "@generated"};

// Earlier zooms still point to the list as it was.
static string_list with_another(struct open_profile *open, string_list list, const char *text)
{
    const char **items =
        arena_allocate(&open->recording.catalog.strings.arena, list.count + 1, sizeof *items);
    for (size_t i = 0; i < list.count; i++)
        items[i] = list.items[i];
    items[list.count] = open_profile_keep_string(open, text);
    return (string_list){items, list.count + 1};
}

// A pattern for the row's function or object, or NULL.
static const char *pattern_of(const struct chosen_row *row)
{
    const struct profile *profile = &row->browser->open->profile;
    struct row_subject subject = row->subject;
    if (row->meaning == ROWS_ARE_OBJECTS && subject.location != NO_ID)
        return profile_image_path(profile, profile->locations.items[subject.location].image);
    if (subject.inlined)
        return readable_name(subject.inlined, profile->strings);
    if (subject.function == NO_ID ||
        image_is_stand_in(profile, profile->functions.items[subject.function].image))
        return NULL;
    return profile_function_label(profile, subject.function);
}

void change_shape(const struct chosen_row *row, enum action action)
{
    struct browser *browser = row->browser;
    struct open_profile *open = browser->open;
    if (!event_has_stacks(open->selection.series.items->event)) {
        browser_say(browser, "The samples have no call stacks");
        return;
    }
    struct zoom zoom = open->zoom;
    struct stack_shape *shape = &zoom.shape;
    *shape = *open_profile_shape(open, &open->zoom);
    if (action == ACTION_ROOT) {
        shape->root = shape->root == ROOT_THREAD ? ROOT_NONE : shape->root + 1;
    } else if (action == ACTION_FOLD_RECURSION) {
        shape->folds_recursion ^= true;
    } else if (action == ACTION_OWN_CODE) {
        bool has_generated = false;
        vector_each(location, &open->profile.locations)
            has_generated |= image_code_kind(&open->profile, location->image) == CODE_GENERATED;
        shape->shown = (string_list){own_code, shape->shown.count ? 0 : 1 + has_generated};
    } else if (pattern_of(row)) {
        shape->hidden = with_another(open, shape->hidden, pattern_of(row));
    } else {
        browser_say(browser, "There is no function or object under the cursor");
        return;
    }
    zoom.has_shape =
        shape_changes_stacks(shape) || shape_changes_stacks(&open->selection_request.shape);
    browser_zoom(browser, zoom);
}

void describe_shape(const struct stack_shape *shape, string_list *phrases, struct arena *arena)
{
    static const char *const roots[] = {[ROOT_THREAD_NAME] = "rooted by thread name",
                                        [ROOT_PROCESS] = "rooted by process",
                                        [ROOT_THREAD] = "rooted by thread"};
    if (shape->root)
        vector_push(phrases, roots[shape->root]);
    if (shape->folds_recursion)
        vector_push(phrases, "recursion folded");
    vector_each(pattern, &shape->shown)
        vector_push(phrases, arena_format(arena, "showing %s", *pattern));
    vector_each(pattern, &shape->hidden)
        vector_push(phrases, arena_format(arena, "hiding %s", *pattern));
}
