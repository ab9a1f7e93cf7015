// The second pass over a recording: workers count its chunks, and their tables become a profile.
#include "ingest/recording.h"

#include "base/workers.h"
#include "ingest/callgrind/agreement.h"
#include "ingest/callgrind/counts.h"
#include "ingest/trace_driver.h"

struct counting {
    struct recording *recording;
    const struct count_request *request;
    struct time_span span;
    bool is_last_reading;
    atomic_size_t next_task;
    struct counter *counters[MAX_WORKERS + 1];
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
        .sink = {count_samples, count_request_needs_details(counting->request)},
        .counter = counter_of(counting, worker),
        .timeline = &task->input->timeline};
    input_read_chunk(task->input, task->chunk, &sink.sink, window);
    task->sample_count = sink.sample_count;
    task->worker = worker;
    task->rows = counter_take_rows(sink.counter);
}

// What windows have not given back would otherwise be left to one thread, at the very end.
static void give_back_chunks(const struct counted_chunk *first, const struct counted_chunk *last)
{
    const struct input *input = first->input;
    if (last->input != input)
        return;
    const struct chunk *from = &input->chunks.items[first->chunk];
    const struct chunk *to = &input->chunks.items[last->chunk];
    uintptr_t size = (uintptr_t)to->bytes.data + to->bytes.size - (uintptr_t)from->bytes.data;
    if (!from->windowed.size)
        window_give_back(input->file.bytes, (struct bytes){from->bytes.data, size});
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
        for (size_t number = first; number < end; number++)
            count_chunk(counting, number, worker, &window);
        const struct counted_chunk *all = counting->recording->counted.items;
        if (counting->is_last_reading && end - first > 1)
            give_back_chunks(&all[first], &all[end - 1]);
        first = end;
    }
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

static struct machine machine_of(const struct recording *recording)
{
    struct machine machine = recording->inputs.items[0]->machine;
    vector_each(input, &recording->inputs)
        machine = machine_in_common(machine, (*input)->machine);
    return machine;
}

// They have the last counter, so that withholding some moves no tally of a sample. Gives the first
// input whose counts are of another run than its samples, or NULL.
static const struct input *add_exact_counts(struct counting *counting, struct notes *notes)
{
    const struct input *first = NULL;
    vector_each(input, &counting->recording->inputs) {
        if ((*input)->counts &&
            exact_counts_add(*input, &counting->recording->catalog.images,
                             counter_of(counting, MAX_WORKERS), notes) &&
            (*input)->counts->is_second_run && !first)
            first = *input;
    }
    return first;
}

struct error *recording_count(struct recording *recording, const struct count_request *request,
                              struct profile *profile)
{
    struct count_request fitted = count_request_fit(*request, &recording->catalog.events);
    bool is_last_reading = !(request->dimensions & BY_SAMPLE);
    request = &fitted;
    bool is_by_branch = fitted.dimensions & BY_BRANCH;
    vector_each(input, &recording->inputs) { // the check of its counts needs them
        if ((*input)->counts && (*input)->counts->is_second_run && filter_is_empty(&fitted.filter))
            fitted.dimensions |= BY_BRANCH;
    }

    // Another worker is another table to merge, which only pays for itself over several chunks.
    enum {
        CHUNKS_PER_WORKER = 2
    };
    struct counting counting = {
        .recording = recording,
        .request = request,
        .is_last_reading = is_last_reading,
        .span = filter_narrow_span(&request->filter, recording_time_span(recording))};
    list_tasks(&counting);
    unsigned jobs = MINIMUM(recording->jobs, 1 + recording->counted.count / CHUNKS_PER_WORKER);
    workers_run(jobs, jobs, count_chunks, &counting);
    SCOPED_VECTOR VECTOR(struct trace_counter *) tracers = {0};
    vector_each(input, &recording->inputs) {
        if ((*input)->trace)
            vector_push(&tracers,
                        trace_count(recording, *input, request, counter_of(&counting, 0)));
    }

    struct catalog *catalog = &recording->catalog;
    *profile = (struct profile){.events = &catalog->events,
                                .images = &catalog->images,
                                .machine = machine_of(recording),
                                .jobs = recording->jobs,
                                .is_by_stack = request->dimensions & BY_STACK,
                                .is_by_branch = is_by_branch};
    profile->activity.span = counting.span;
    notes_add_all(&profile->notes, &catalog->notes);
    const struct input *counted_twice = add_exact_counts(&counting, &profile->notes);
    if (!progress_is_cancelled(recording->progress)) {
        progress_show(recording->progress, "Reading symbols", 0, 0);
        counters_merge(counting.counters, ARRAY_LENGTH(counting.counters), profile);
        vector_each(counted, &recording->counted)
            counted->first_tally = counter_first_tally(counting.counters[counted->worker]);
        vector_each(tracer, &tracers)
            trace_counter_add_notes(*tracer, profile);
        if (counted_twice)
            withhold_contradicted_counts(profile, counted_twice);
    }
    vector_each(tracer, &tracers)
        trace_counter_destroy(*tracer);
    for (size_t worker = 0; worker < ARRAY_LENGTH(counting.counters); worker++)
        counter_destroy(counting.counters[worker]);
    return recording_check_cancelled(recording);
}
