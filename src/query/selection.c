#include "query/selection.h"

#include "base/buffer.h"
#include "base/text.h"
#include "query/focus.h"
#include "query/frames.h"
#include "query/reshaping.h"

static bool names_object(const char *wanted, const char *path)
{
    return text_equals(wanted, path) ||
           (text_ends_with(path, wanted) && path[strlen(path) - strlen(wanted) - 1] == '/');
}

static void select_images(struct selection *selection, const string_list *objects)
{
    size_t count = selection->profile->images->images.count;
    selection->takes_all_images = objects->count == 0;
    selection->takes_image = allocate(count, sizeof *selection->takes_image);
    for (uint32_t image = 0; image < count; image++) {
        selection->takes_image[image] = selection->takes_all_images;
        vector_each(object, objects)
            selection->takes_image[image] |=
                names_object(*object, profile_image_path(selection->profile, image));
    }
}

// The choosing of series, one after another, from the events that are not yet in one.
struct choice {
    struct selection *selection;
    const struct event_list *events;
    const struct cost *totals; // for each event
};

static bool is_free(const struct choice *choice, uint32_t event)
{
    return choice->selection->series_of_event[event] == NO_ID;
}

static void add_series(struct choice *choice, uint32_t first, bool with_variants)
{
    struct selection *selection = choice->selection;
    const struct event *events = choice->events->items, *leader = &events[first];
    struct series series = {leader->name, leader};
    for (uint32_t id = 0; id < choice->events->count; id++) {
        bool is_variant = events[id].family == leader->family && events[id].name != leader->name;
        if (id != first && !(with_variants && is_variant && is_free(choice, id)))
            continue;
        selection->series_of_event[id] = selection->series.count;
        cost_add(&series.total, choice->totals[id]);
        series.largest_period =
            MAXIMUM(series.largest_period, selection->profile->largest_periods[id]);
        if (id != first && choice->totals[id].samples)
            series.name = leader->family;
    }
    vector_push(&selection->series, series);
}

// Of the events that go by a name, the first with samples, or else the first; NO_ID if none.
static uint32_t find_event(const struct choice *choice, const char *name, bool *is_exact)
{
    uint32_t best = NO_ID;
    int best_rank = 0;
    vector_each(event, choice->events) {
        uint32_t id = vector_index(choice->events, event);
        int rank = text_equals(name, event->name)        ? 6
                   : text_equals(name, event->family)    ? 4
                   : text_equals(name, event->bare_name) ? 2
                                                         : 0;
        rank += rank && choice->totals[id].samples;
        if (rank > best_rank) {
            best = id;
            best_rank = rank;
            *is_exact = text_equals(name, event->name);
        }
    }
    return best;
}

static int preference_for(const struct event *event)
{
    static const char *const preferred[] = {"task-clock", "cpu-clock", "cycles"};
    for (size_t i = 0; i < ARRAY_LENGTH(preferred); i++) {
        if (text_equals(preferred[i], event->bare_name))
            return 2 + (int)i;
    }
    return event->is_traced;
}

// The one that more inputs have, and then the preferred one. Else the first of one input, or
// between inputs the first by name, so that the names of the files do not decide.
static bool is_better_default(const struct event *a, const struct event *b)
{
    if (a->input_count != b->input_count)
        return a->input_count > b->input_count;
    if (preference_for(a) != preference_for(b))
        return preference_for(a) > preference_for(b);
    return a->inputs_hash != b->inputs_hash && strcmp(a->name, b->name) < 0;
}

static uint32_t default_event(const struct choice *choice)
{
    const struct event *best = NULL;
    vector_each(event, choice->events) {
        if (choice->totals[vector_index(choice->events, event)].samples &&
            (!best || is_better_default(event, best)))
            best = event;
    }
    return best ? vector_index(choice->events, best) : 0;
}

static struct error *no_such_event(const struct event_list *events, const char *name)
{
    enum {
        MOST_LISTED = 12
    };
    SCOPED_BUFFER struct buffer known = {0};
    for (size_t id = 0; id < MINIMUM(events->count, MOST_LISTED); id++)
        buffer_add_format(&known, "%s%s", id ? ", " : "", events->items[id].name);
    return error_create("no event \"%s\" was recorded; choose from %s%s", name,
                        buffer_string(&known), events->count > MOST_LISTED ? ", ..." : "");
}

struct error *selection_init(struct selection *selection, const struct profile *profile,
                             const struct selection_request *request)
{
    const struct event_list *events = profile->events;
    *selection = (struct selection){profile, .hides_inlining = request->hides_inlining};
    selection->frames = allocate(1, sizeof *selection->frames);
    select_images(selection, &request->objects);
    selection_focus(selection, request);
    selection->series_of_event = allocate(events->count, sizeof *selection->series_of_event);

    // Every event is in the first series as yet.
    SCOPED_FREE struct cost *totals = selection_event_costs(selection);
    for (size_t id = 0; id < events->count; id++)
        selection->series_of_event[id] = NO_ID;

    struct choice choice = {.selection = selection, .events = events, .totals = totals};
    vector_each(name, &request->events) {
        bool is_exact = false;
        uint32_t event = find_event(&choice, *name, &is_exact);
        if (event == NO_ID)
            return no_such_event(events, *name);
        if (is_free(&choice, event))
            add_series(&choice, event, !is_exact);
    }
    selection->asked_count = selection->series.count;
    if (!selection->asked_count)
        add_series(&choice, default_event(&choice), true);
    for (uint32_t id = 0; id < events->count; id++) {
        if (totals[id].samples && is_free(&choice, id))
            add_series(&choice, id, true);
    }
    if (request->stand_ins)
        selection_reshape(selection, &request->shape, request->stand_ins);
    return request->may_miss_focus ? NULL : selection_check_focus(selection);
}

void selection_deinit(struct selection *selection)
{
    vector_deinit(&selection->series);
    free(selection->series_of_event);
    free(selection->takes_image);
    free(selection->location_marks);
    free(selection->stack_marks);
    if (selection->frames)
        frames_deinit(selection->frames);
    free(selection->frames);
    reshaped_deinit(&selection->reshaped);
    notes_deinit(&selection->notes);
    *selection = (struct selection){0};
}

struct cost *selection_event_costs(const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    struct cost *costs = allocate(profile->events->count, sizeof *costs);
    vector_each(tally, &profile->tallies) {
        if (selection_series_of(selection, tally) != NO_ID)
            cost_add(&costs[tally->event], tally->cost);
    }
    return costs;
}

struct cost *selection_location_costs(const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    size_t width = selection->series.count;
    struct cost *costs = allocate(profile->locations.count * width, sizeof *costs);
    vector_each(tally, &profile->tallies) {
        uint32_t series = selection_series_of(selection, tally);
        if (series != NO_ID)
            cost_add(&costs[tally->location * width + series], tally->cost);
    }
    return costs;
}

struct cost *selection_function_costs(const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    struct cost *costs = allocate(profile->functions.count, sizeof *costs);
    vector_each(tally, &profile->tallies) {
        if (selection_series_of(selection, tally) == 0)
            cost_add(&costs[profile->locations.items[tally->location].function], tally->cost);
    }
    return costs;
}
