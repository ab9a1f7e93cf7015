#include "tui/lens.h"

void lens_init(struct lens *lens, const struct browser_request *request)
{
    *lens = (struct lens){request,
                          request->selection,
                          {.thread = ANY_THREAD},
                          .dimensions = request->count->dimensions};
    lens->annotator.settings = request->listing;
}

void lens_deinit(struct lens *lens)
{
    if (lens->annotator.analyser.selection)
        annotator_deinit(&lens->annotator);
}

static void narrow(range_list *ranges, struct number_range *room, int32_t number, int32_t unknown)
{
    *room = (struct number_range){number, number};
    if (number != unknown)
        *ranges = (range_list){room, 1};
}

bool lens_count(struct lens *lens, const struct zoom *zoom, unsigned dimensions,
                struct progress *progress, struct profile *profile)
{
    // A zoom is chosen among samples that passed the command line's filter, so it can replace that.
    struct count_request request = *lens->request->count;
    request.dimensions = dimensions;
    struct sample_filter *filter = &request.filter;
    struct context thread = zoom->thread;
    struct number_range pid, tid, cpu;
    narrow(&filter->pids, &pid, thread.pid, UNKNOWN_TASK);
    narrow(&filter->tids, &tid, thread.tid, UNKNOWN_TASK);
    narrow(&filter->cpus, &cpu, thread.cpu, UNKNOWN_CPU);
    if (thread.thread_name)
        filter->thread_names = (string_list){&thread.thread_name, 1};
    if (zoom->has_time) {
        filter->has_time_range = true;
        filter->first_time = zoom->time.first;
        filter->last_time = zoom->time.last;
    }
    struct recording *recording = lens->request->recording;
    struct progress *earlier = recording->progress;
    recording->progress = progress;
    struct error *cancelled = recording_count(recording, &request, profile);
    recording->progress = earlier;
    if (!cancelled)
        return true;
    error_destroy(cancelled);
    profile_deinit(profile);
    return false;
}

// With `counted`, the profile is replaced too.
static void select_again(struct lens *lens, struct profile *counted)
{
    struct profile *profile = lens->selection->profile;
    lens_deinit(lens);
    selection_deinit(lens->selection);
    if (counted) {
        profile_deinit(profile);
        *profile = *counted;
    }

    const struct selection_request *given = lens->request->choice;
    SCOPED_VECTOR string_list events = {0};
    if (lens->event)
        vector_push(&events, lens->event);
    // Events that were asked for side by side stay so.
    for (size_t i = 0; i < given->events.count && (!lens->event || given->events.count > 1); i++)
        vector_push(&events, given->events.items[i]);
    struct selection_request request = *given;
    request.events = events;
    request.hides_inlining = lens->request->listing.hides_inlining;
    if (lens->zoom.object)
        request.objects = (string_list){&lens->zoom.object, 1};
    // Only an unknown event is refused, and these have all been selected before.
    error_destroy(selection_init(lens->selection, profile, &request));
}

void lens_adopt(struct lens *lens, const struct zoom *zoom, unsigned dimensions,
                struct profile *profile)
{
    lens->zoom = *zoom;
    lens->dimensions = dimensions;
    select_again(lens, profile);
}

void lens_choose_event(struct lens *lens, const char *event)
{
    lens->event = event;
    select_again(lens, NULL);
}

// The order of series changes with each choice, so events take turns in the recording's order.
const char *lens_neighbour_event(const struct lens *lens, int step)
{
    const struct selection *selection = lens->selection;
    ptrdiff_t count = selection->profile->events->count, least = count;
    const char *nearest = NULL;
    vector_each(series, &selection->series) {
        ptrdiff_t distance =
            (step * (series->event - selection->series.items->event) + count) % count;
        if (distance > 0 && distance < least) {
            least = distance;
            nearest = series->name;
        }
    }
    return nearest;
}

struct annotator *lens_annotator(struct lens *lens)
{
    if (!lens->annotator.analyser.selection)
        annotator_init(&lens->annotator, lens->selection, lens->annotator.settings);
    return &lens->annotator;
}

const char *lens_keep_string(struct lens *lens, const char *text)
{
    return text ? string_pool_add_string(&lens->request->recording->catalog.strings, text) : NULL;
}

struct kept_function lens_keep_function(const struct lens *lens, uint32_t function)
{
    const struct function *entry = &lens->selection->profile->functions.items[function];
    return (struct kept_function){entry->image, entry->symbol};
}

uint32_t lens_find_function(const struct lens *lens, struct kept_function kept)
{
    return profile_function_of(lens->selection->profile, kept.image, kept.symbol);
}
