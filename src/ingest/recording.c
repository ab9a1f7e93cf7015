#include "ingest/recording.h"

#include "base/text.h"
#include "base/workers.h"
#include "ingest/archive/unpack.h"
#include "ingest/trace_driver.h"

void recording_init(struct recording *recording, const struct search_paths *paths, unsigned jobs,
                    struct progress *progress)
{
    *recording = (struct recording){
        .jobs = MINIMUM(jobs, MAX_WORKERS), .progress = progress, .paths = *paths};
    image_set_init(&recording->catalog.images, &recording->paths);
}

void recording_deinit(struct recording *recording)
{
    struct catalog *catalog = &recording->catalog;
    image_set_deinit(&catalog->images);
    vector_each(input, &recording->inputs)
        input_destroy(*input);
    vector_deinit(&recording->inputs);
    vector_deinit(&catalog->events);
    string_pool_deinit(&catalog->strings);
    notes_deinit(&catalog->notes);
    findings_deinit(&recording->archived);
}

static struct error *unless_cancelled(const struct recording *recording)
{
    return progress_is_cancelled(recording->progress) ? error_create("interrupted") : NULL;
}

static struct error *add_input(struct recording *recording, struct input input)
{
    input.number = recording->inputs.count;
    input.host.input = input.number + 1;
    input.paths = &recording->paths;
    input.jobs = recording->jobs;
    struct input *added = *vector_push(&recording->inputs, allocate(1, sizeof *added));
    *added = input;
    recording->archived.is_sealed =
        input.host.is_archived && (input.number == 0 || recording->archived.is_sealed);
    TRY(input_open(added, &recording->catalog, recording->progress));
    return unless_cancelled(recording);
}

bool recording_rename_event(struct recording *recording, const char *old_name, const char *name)
{
    struct catalog *catalog = &recording->catalog;
    if (!event_list_rename(&catalog->events, old_name, name, &catalog->strings))
        return false;
    findings_note(&recording->paths,
                  (struct finding){{FOUND_EVENT_NAME, .name = old_name}, .detail = name});
    return true;
}

static struct error *add_archive(struct recording *recording, const struct mapped_file *file)
{
    size_t earlier = recording->inputs.count;
    TRY(archive_unpack(file->bytes, earlier, recording->progress, &recording->archived));
    recording->paths.archived = &recording->archived;
    for (;;) {
        struct finding_key key = {FOUND_RECORDING, recording->inputs.count + 1};
        const struct finding *found = findings_recall(&recording->paths, key);
        if (!found || !found->has_content)
            break;
        struct input input = {found->path, .file = {found->content, file->status},
                              .host.is_archived = true};
        input.file.status.st_mtim = finding_time(found);
        if (found->detail && text_equals(found->detail, RECORDING_FOLDER))
            input.folder = found->path;
        TRY(add_input(recording, input));
    }
    if (recording->inputs.count == earlier)
        return error_create("holds no recording; make the archive again");
    return NULL;
}

struct error *recording_add(struct recording *recording, const char *path)
{
    struct input input = {string_pool_add_string(&recording->catalog.strings, path)};
    TRY(error_about(input_name(&input), input_map(&input, recording->progress)));
    window_expect_all(input.file.bytes);
    if (input.folder || !archive_recognises(input.file.bytes))
        return add_input(recording, input);
    struct error *error = add_archive(recording, &input.file);
    file_unmap(&input.file);
    return error_about(input_name(&input), error);
}

void recording_rename_as_archived(struct recording *recording)
{
    vector_each(found, &recording->archived.list)
        if (text_equals(found->key.kind, FOUND_EVENT_NAME) && found->key.name && found->detail)
            recording_rename_event(recording, found->key.name, found->detail);
}

void recording_time_span(const struct recording *recording, uint64_t *first, uint64_t *last)
{
    *first = UINT64_MAX;
    *last = 0;
    vector_each(input, &recording->inputs)
        input_widen_time_span(*input, first, last);
    *first = MINIMUM(*first, *last);
}

struct counting {
    const struct recording *recording;
    const struct count_request *request;
    struct time_span span;
    VECTOR(struct task {
        const struct input *input;
        size_t chunk;
    }) tasks;
    atomic_size_t next_task;
    struct counter *counters[MAX_WORKERS];
    struct window windows[MAX_WORKERS];
};

struct counting_sink {
    struct sample_sink sink;
    struct counter *counter;
    const struct timeline *timeline;
};

static void count_samples(struct sample_sink *sink, const struct sample *samples, size_t count)
{
    struct counting_sink *counting = (struct counting_sink *)sink;
    counter_add(counting->counter, counting->timeline, samples, count);
}

static struct counter *counter_of(struct counting *counting, unsigned worker)
{
    const struct catalog *catalog = &counting->recording->catalog;
    if (!counting->counters[worker])
        counting->counters[worker] = counter_create(counting->request, catalog->events.count,
                                                    counting->span, &catalog->images);
    return counting->counters[worker];
}

static void count_chunk(struct counting *counting, size_t number, unsigned worker)
{
    const struct recording *recording = counting->recording;
    if (worker == 0)
        progress_show(recording->progress, "Counting", number, counting->tasks.count);
    if (progress_is_cancelled(recording->progress))
        return;
    struct task task = counting->tasks.items[number];
    struct counting_sink sink = {
        {count_samples, counting->request->dimensions & (BY_STACK | BY_BRANCH | BY_MEMORY_LEVEL)},
        counter_of(counting, worker),
        &task.input->timeline};
    input_read_chunk(task.input, task.chunk, &sink.sink, &counting->windows[worker]);
}

// A worker takes neighbouring chunks, which lie in one window, and fewer as the end draws near.
static void count_chunks(void *context, size_t task, unsigned worker)
{
    (void)task;
    enum {
        MOST_AT_ONCE = 32,
        TURNS_PER_WORKER = 2
    };
    struct counting *counting = context;
    size_t count = counting->tasks.count;
    for (size_t first = counting->next_task; first < count;) {
        size_t share = (count - first) / counting->recording->jobs / TURNS_PER_WORKER;
        size_t end = first + MINIMUM(MAXIMUM(share, 1), MOST_AT_ONCE);
        if (!atomic_compare_exchange_weak(&counting->next_task, &first, end))
            continue;
        while (first < end)
            count_chunk(counting, first++, worker);
    }
    window_close(&counting->windows[worker]);
}

static struct time_span counted_span(const struct recording *recording,
                                     const struct sample_filter *filter)
{
    struct time_span span;
    recording_time_span(recording, &span.first, &span.last);
    if (filter->has_time_range) {
        span.first = MAXIMUM(span.first, filter->first_time);
        span.last = MAXIMUM(span.first, MINIMUM(span.last, filter->last_time));
    }
    return span;
}

// Samples are read faster without their details, so those are asked for only where there are any.
static struct count_request fit_to_events(struct count_request request,
                                          const struct event_list *events)
{
    bool has_stacks = false, has_accesses = false, has_edges = false;
    vector_each(event, events) {
        has_stacks |= event_has_stacks(event);
        has_edges |= event_has_edges(event);
        has_accesses |= event->has_memory_accesses;
    }
    if (has_stacks && (request.dimensions & BY_STACK_IF_ANY))
        request.dimensions |= BY_STACK;
    if (!has_accesses)
        request.dimensions &= ~BY_MEMORY_LEVEL;
    if (!has_edges)
        request.dimensions &= ~BY_BRANCH;
    return request;
}

struct error *recording_count(struct recording *recording, const struct count_request *request,
                              struct profile *profile)
{
    struct count_request fitted = fit_to_events(*request, &recording->catalog.events);
    request = &fitted;

    // Another worker is another table to merge, which only pays for itself over several chunks.
    enum {
        CHUNKS_PER_WORKER = 2
    };
    struct counting counting = {recording, request, counted_span(recording, &request->filter)};
    vector_each(input, &recording->inputs) {
        if (trace_takes_samples(*input, request))
            continue;
        vector_each(chunk, &(*input)->chunks) {
            if (filter_takes_times(&request->filter, chunk->first_time, chunk->last_time))
                vector_push(&counting.tasks,
                            (struct task){*input, vector_index(&(*input)->chunks, chunk)});
        }
    }
    unsigned jobs = MINIMUM(recording->jobs, 1 + counting.tasks.count / CHUNKS_PER_WORKER);
    workers_run(jobs, jobs, count_chunks, &counting);
    SCOPED_VECTOR VECTOR(struct follower *) followers = {0};
    vector_each(input, &recording->inputs) {
        if ((*input)->trace)
            vector_push(&followers,
                        trace_count(recording, *input, request, counter_of(&counting, 0)));
    }

    struct catalog *catalog = &recording->catalog;
    *profile = (struct profile){&catalog->events, &catalog->images, recording->jobs,
                                request->dimensions & BY_STACK, request->dimensions & BY_BRANCH};
    profile->activity.span = counting.span;
    notes_add_all(&profile->notes, &catalog->notes);
    if (!progress_is_cancelled(recording->progress)) {
        progress_show(recording->progress, "Reading symbols", 0, 0);
        counters_merge(counting.counters, jobs, profile);
        vector_each(follower, &followers)
            follower_add_notes(*follower, profile);
    }
    vector_each(follower, &followers)
        follower_destroy(*follower);
    for (size_t worker = 0; worker < jobs; worker++)
        counter_destroy(counting.counters[worker]);
    vector_deinit(&counting.tasks);
    return unless_cancelled(recording);
}
