#include "query/open_profile.h"

#include "base/text.h"
#include "ingest/callgrind/adapter.h"
#include "query/frames.h"
#include "query/stand_ins.h"
#include "query/times.h"

static struct error *add_inputs(struct recording *recording, const string_list *inputs)
{
    if (!inputs->count)
        return recording_add(recording, DEFAULT_RECORDING);
    // Ids follow from the order of reading, and ties are broken by ids.
    SCOPED_VECTOR string_list paths = {0};
    vector_each(path, inputs)
        vector_push(&paths, *path);
    vector_sort(&paths, compare_strings);
    vector_each(path, &paths) {
        if (!callgrind_is_placeholder(*path, &paths))
            TRY(recording_add(recording, *path));
    }
    return NULL;
}

// An event's own name may hold an equals sign, as in cpu/event=0x3c/.
static struct error *rename_event(struct recording *recording, const char *renaming)
{
    const char *equals = strrchr(renaming, '=');
    if (!equals || !equals[1])
        return error_usage("--event-name needs two names, as in pmc-0x6a=cycles");
    SCOPED_FREE char *old_name = string_copy(renaming, equals - renaming);
    if (recording_rename_event(recording, old_name, equals + 1))
        return NULL;
    return error_create("no event \"%s\" was recorded; `hotloop info` lists them", old_name);
}

struct error *open_profile_read(struct open_profile *open, const struct input_request *request,
                                struct archive_contents *archive)
{
    *open = (struct open_profile){.zoom = {.thread = ANY_THREAD}};
    recording_init(&open->recording, request->paths, request->jobs, request->progress);
    recording_finder(&open->recording)->output = archive;
    TRY(add_inputs(&open->recording, &request->inputs));
    recording_rename_as_archived(&open->recording);
    vector_each(renaming, &request->event_names)
        TRY(rename_event(&open->recording, *renaming));
    return NULL;
}

// An input that a filter cannot be applied to would pass whole or not at all, and unnoticed.
static struct error *check_request(const struct input *input, const struct count_request *request)
{
    const struct sample_filter *filter = &request->filter;
    if (filter->cpus.count && !input->has_cpus)
        return error_create("its samples have no CPU to filter by; record with --sample-cpu");
    uint64_t first = UINT64_MAX, last = 0;
    input_widen_time_span(input, &first, &last);
    if (filter->has_time_range && !last)
        return error_create("its samples have no time to filter by; record with -T");
    if ((request->dimensions & BY_INTERVAL) && input->chunks.count && !last)
        return error_create("its samples have no time to sort by; record with -T");
    if ((request->dimensions & BY_INTERVAL) && input->trace)
        return error_create("a trace cannot be sorted by time; see `hotloop export --to trace`");
    return NULL;
}

static bool has_first_series(const struct input *input, const struct selection *selection)
{
    vector_each(event, &input->events) {
        if (selection->series_of_event[*event] == 0)
            return true;
    }
    return false;
}

// The recordings in an archive have its inode.
static bool was_given_before(const struct recording *recording, const struct input *input)
{
    for (struct input **other = recording->inputs.items; *other != input; other++) {
        if (file_is_same(&(*other)->file.status, &input->file.status) &&
            (!input->host.is_archived || text_equals((*other)->path, input->path)))
            return true;
    }
    return false;
}

static void explain_input(const struct open_profile *open, const struct input *input,
                          struct notes *notes)
{
    if ((open->count_request.dimensions & BY_CPU) && !input->has_cpus)
        notes_add(notes, NOTE_MISSING_FIELD, 0,
                  "%s: its samples have no CPU; record with --sample-cpu", input_name(input));
    if (was_given_before(&open->recording, input))
        notes_add(notes, NOTE_REPEATED_INPUT, 0,
                  "%s: this file was given more than once, and counts each time; name it once",
                  input_name(input));
    if (input->events.count && !has_first_series(input, &open->selection)) {
        const char *shown = open->selection.series.items[0].name;
        const char *own = open->profile.events->items[input->events.items[0]].name;
        notes_add(notes, NOTE_UNUSED_INPUT, 0,
                  "%s: it has no event %s, so it does not count here; choose its %s with -e",
                  input_name(input), shown, own);
    }
}

static void explain_gaps(struct open_profile *open)
{
    struct notes *notes = &open->profile.notes;
    const struct selection_request *selection = &open->selection_request;
    vector_each(input, &open->recording.inputs)
        explain_input(open, *input, notes);
    if (selection_total(&open->selection).samples || notes_find(notes, NOTE_UNDECODED_TRACE))
        return;
    if (open->count_request.filter.has_time_range)
        notes_add(
            notes, NOTE_NO_SAMPLES, 0,
            "no sample passes the filters; `hotloop report -s time` shows the times that have "
            "some, and those that count from the first sample begin with +");
    else if (!filter_is_empty(&open->count_request.filter) || selection->objects.count ||
             selection->events.count || selection_request_needs_stacks(selection))
        notes_add(notes, NOTE_NO_SAMPLES, 0,
                  "no sample passes the filters; `hotloop info` and `hotloop report -s "
                  "comm,pid,dso` show what there is");
    else
        notes_add(notes, NOTE_NO_SAMPLES, 0, "the recording has no samples; " NO_SAMPLES_REMEDY);
}

static struct error *count_recording(struct recording *recording, struct count_request request,
                                     struct profile *profile)
{
    if (request.dimensions & BY_INTERVAL)
        request.intervals = divide_time(recording, &request);
    TRY(recording_count(recording, &request, profile));
    profile->intervals = request.intervals;
    return NULL;
}

// Follows each count.
static void add_stand_ins(struct open_profile *open)
{
    const struct stack_shape *shape = open_profile_shape(open, &open->zoom);
    vector_deinit(&open->stand_ins.roots);
    if (open->profile.is_by_stack && shape_changes_stacks(shape))
        open->stand_ins = profile_add_stand_ins(&open->profile, &open->recording, shape->root);
}

static struct error *select_from(struct open_profile *open, struct selection_request request)
{
    request.shape = *open_profile_shape(open, &open->zoom);
    if (open->profile.is_by_stack && shape_changes_stacks(&request.shape))
        request.stand_ins = &open->stand_ins;
    return selection_init(&open->selection, &open->profile, &request);
}

struct error *open_profile_count(struct open_profile *open, struct count_request count,
                                 struct selection_request selection)
{
    vector_each(input, &open->recording.inputs)
        TRY(error_about(input_name(*input), check_request(*input, &count)));
    if (count.intervals.length)
        TRY(check_intervals(&open->recording, &count));
    count.dimensions |= selection_request_needs_stacks(&selection) ? BY_STACK : 0;
    count.dimensions |= root_dimensions(selection.shape.root);
    open->count_request = count;
    open->selection_request = selection;
    open->dimensions = count.dimensions;
    TRY(count_recording(&open->recording, count, &open->profile));
    add_stand_ins(open);
    TRY(select_from(open, selection));
    explain_gaps(open);
    return NULL;
}

void open_profile_deinit(struct open_profile *open)
{
    selection_deinit(&open->selection);
    profile_deinit(&open->profile);
    recording_deinit(&open->recording);
    vector_deinit(&open->stand_ins.roots);
    vector_deinit(&open->kept);
}

struct error *open_profile_replay_calls(struct open_profile *open, struct call_observer *observer)
{
    struct count_request request = {.filter = open->count_request.filter, .observer = observer};
    SCOPED(profile_deinit) struct profile unused = {0};
    return recording_count(&open->recording, &request, &unused);
}

static void narrow(range_list *ranges, struct number_range *room, int32_t number, int32_t unknown)
{
    *room = (struct number_range){number, number};
    if (number != unknown)
        *ranges = (range_list){room, 1};
}

bool open_profile_recount(struct open_profile *open, struct recount *recount,
                          struct progress *progress)
{
    // A zoom is chosen among samples that passed the first filter, so it can replace that.
    struct count_request request = open->count_request;
    const struct stack_shape *shape = open_profile_shape(open, &recount->zoom);
    request.dimensions = recount->dimensions | root_dimensions(shape->root) |
                         (shape_hides_frames(shape) ? BY_STACK : 0);
    struct zoom *zoom = &recount->zoom;
    struct sample_filter *filter = &request.filter;
    struct number_range pid, tid, cpu;
    narrow(&filter->pids, &pid, zoom->thread.pid, UNKNOWN_TASK);
    narrow(&filter->tids, &tid, zoom->thread.tid, UNKNOWN_TASK);
    narrow(&filter->cpus, &cpu, zoom->thread.cpu, UNKNOWN_CPU);
    if (zoom->thread.thread_name)
        filter->thread_names = (string_list){&zoom->thread.thread_name, 1};
    if (zoom->has_time) {
        filter->has_time_range = true;
        filter->first_time = zoom->time.first;
        filter->last_time = zoom->time.last;
    }
    struct progress *earlier = open->recording.progress;
    open->recording.progress = progress;
    struct error *cancelled = count_recording(&open->recording, request, &recount->profile);
    open->recording.progress = earlier;
    if (!cancelled)
        return true;
    error_destroy(cancelled);
    profile_deinit(&recount->profile);
    return false;
}

static void select_again(struct open_profile *open)
{
    struct selection_request request = open->selection_request;
    SCOPED_VECTOR string_list events = {0};
    if (open->event)
        vector_push(&events, open->event);
    // Events that were asked for side by side stay so.
    for (size_t i = 0; i < request.events.count && (!open->event || request.events.count > 1); i++)
        vector_push(&events, request.events.items[i]);
    request.events = events;
    if (open->zoom.object)
        request.objects = (string_list){&open->zoom.object, 1};
    // Only an unknown event is refused, and these have all been selected before.
    error_destroy(select_from(open, request));
}

void open_profile_adopt(struct open_profile *open, const struct recount *recount)
{
    selection_deinit(&open->selection);
    profile_deinit(&open->profile);
    open->profile = recount->profile;
    open->zoom = recount->zoom;
    open->dimensions = recount->dimensions;
    add_stand_ins(open);
    vector_each(kept, &open->kept)
        profile_add_function(&open->profile, kept->image, kept->symbol);
    select_again(open);
}

void open_profile_choose_event(struct open_profile *open, const char *event)
{
    selection_deinit(&open->selection);
    open->event = event;
    select_again(open);
}

void open_profile_add_function(struct open_profile *open, struct kept_function function)
{
    if (open_profile_find_function(open, function) != NO_ID)
        return;
    profile_add_function(&open->profile, function.image, function.symbol);
    if (open->selection.reshaped.profile)
        open->selection.reshaped.profile->functions = open->profile.functions;
    frames_note_new_function(open->selection.frames);
}

// The order of series changes with each choice, so events take turns in the recording's order.
const char *open_profile_next_event(const struct open_profile *open, int step)
{
    const struct selection *selection = &open->selection;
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

const char *open_profile_keep_string(struct open_profile *open, const char *text)
{
    return text ? string_pool_add_string(&open->recording.catalog.strings, text) : NULL;
}

struct kept_function open_profile_keep_function(struct open_profile *open, uint32_t function)
{
    const struct function *entry = &open->profile.functions.items[function];
    struct kept_function kept = {entry->image, entry->symbol};
    kept.symbol.raw_name = open_profile_keep_string(open, kept.symbol.raw_name);
    return *vector_push(&open->kept, kept);
}

uint32_t open_profile_find_function(const struct open_profile *open, struct kept_function kept)
{
    return profile_find_function(&open->profile, kept.image, kept.symbol);
}
