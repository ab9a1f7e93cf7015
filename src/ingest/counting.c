// The second pass over a recording: workers count its chunks, and their tables become a profile.
#include "ingest/recording.h"

#include "base/workers.h"
#include "ingest/trace_driver.h"

struct counting {
    struct recording *recording;
    const struct count_request *request;
    struct time_span span;
    atomic_size_t next_task;
    struct counter *counters[MAX_WORKERS];
};

struct counting_sink {
    struct sample_sink sink;
    struct counter *counter;
    const struct timeline *timeline;
    size_t sample_count;
};

static void count_samples(struct sample_sink *sink, const struct sample *samples, size_t count)
{
    struct counting_sink *counting = (struct counting_sink *)sink;
    counter_add(counting->counter, counting->timeline, samples, count);
    counting->sample_count += count;
}

static struct counter *counter_of(struct counting *counting, unsigned worker)
{
    const struct catalog *catalog = &counting->recording->catalog;
    if (!counting->counters[worker])
        counting->counters[worker] =
            counter_create(counting->request, &catalog->events, counting->span, &catalog->images);
    return counting->counters[worker];
}

static void count_chunk(struct counting *counting, size_t number, unsigned worker,
                        struct window *window)
{
    const struct recording *recording = counting->recording;
    if (worker == 0)
        progress_show(recording->progress, "Counting", number, recording->counted.count);
    if (progress_is_cancelled(recording->progress))
        return;
    struct counted_chunk *task = &recording->counted.items[number];
    struct counting_sink sink = {
        {count_samples, counting->request->dimensions & (BY_STACK | BY_BRANCH | BY_MEMORY_LEVEL)},
        counter_of(counting, worker),
        &task->input->timeline};
    input_read_chunk(task->input, task->chunk, &sink.sink, window);
    task->sample_count = sink.sample_count;
    task->worker = worker;
    task->rows = counter_take_rows(sink.counter);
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
    size_t count = counting->recording->counted.count;
    SCOPED(window_close) struct window window = {0};
    for (size_t first = counting->next_task; first < count;) {
        size_t share = (count - first) / counting->recording->jobs / TURNS_PER_WORKER;
        size_t end = first + MINIMUM(MAXIMUM(share, 1), MOST_AT_ONCE);
        if (!atomic_compare_exchange_weak(&counting->next_task, &first, end))
            continue;
        while (first < end)
            count_chunk(counting, first++, worker, &window);
    }
}

static struct time_span counted_span(const struct recording *recording,
                                     const struct sample_filter *filter)
{
    struct time_span span = recording_time_span(recording);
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
    if (!(request.dimensions & BY_STACK))
        request.dimensions &= ~BY_SAMPLE;
    if (!has_accesses)
        request.dimensions &= ~BY_MEMORY_LEVEL;
    if (!has_edges)
        request.dimensions &= ~BY_BRANCH;
    return request;
}

void recording_forget_count(struct recording *recording)
{
    vector_each(counted, &recording->counted)
        vector_deinit(&counted->rows);
    vector_deinit(&recording->counted);
}

static void list_tasks(struct counting *counting)
{
    recording_forget_count(counting->recording);
    const struct count_request *request = counting->request;
    vector_each(input, &counting->recording->inputs) {
        if (trace_takes_samples(*input, request))
            continue;
        vector_each(chunk, &(*input)->chunks) {
            if (filter_takes_times(&request->filter, chunk->first_time, chunk->last_time))
                vector_push(&counting->recording->counted,
                            (struct counted_chunk){*input, vector_index(&(*input)->chunks, chunk)});
        }
    }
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
    list_tasks(&counting);
    unsigned jobs = MINIMUM(recording->jobs, 1 + recording->counted.count / CHUNKS_PER_WORKER);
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
        vector_each(counted, &recording->counted)
            counted->first_tally = counter_first_tally(counting.counters[counted->worker]);
        vector_each(follower, &followers)
            follower_add_notes(*follower, profile);
    }
    vector_each(follower, &followers)
        follower_destroy(*follower);
    for (size_t worker = 0; worker < jobs; worker++)
        counter_destroy(counting.counters[worker]);
    return recording_check_cancelled(recording);
}
