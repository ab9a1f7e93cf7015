#include "ingest/stream.h"

#include "base/sort.h"
#include "base/workers.h"
#include "profile/thread_cache.h"

enum {
    // In one round of reading.
    SAMPLES_PER_WORKER = 32 << 10,
    LEAST_CHUNKS_PER_WORKER = 4
};

// One chunk's samples, and how far they have been passed on.
struct run {
    const struct counted_chunk *counted;
    uint64_t first_time;
    VECTOR(struct streamed_sample) samples;
    struct sort_item *order;
    size_t passed;
};

struct stream_worker {
    struct sample_sink sink;
    struct run *run;
    struct thread_cache threads;
    struct window window;
};

struct streaming {
    struct stream_worker *workers;
    VECTOR(struct run) runs; // by their first time
    size_t read_count;
    VECTOR(struct sort_item) heap; // the runs that have samples left, by the time of the next
};

static void add_samples(struct sample_sink *sink, const struct sample *samples, size_t count)
{
    struct stream_worker *worker = (struct stream_worker *)sink;
    struct run *run = worker->run;
    const struct counted_chunk *counted = run->counted;
    // There are more samples than rows only if the file has been written to since.
    for (const struct sample *sample = samples;
         sample < samples + count && run->samples.count < counted->rows.count; sample++) {
        const struct cached_thread *thread =
            thread_cache_find(&worker->threads, &counted->input->timeline, sample);
        if (!thread->is_taken ||
            !filter_takes_times(worker->threads.filter, sample->time, sample->time))
            continue;
        uint32_t tally = counted->first_tally + counted->rows.items[run->samples.count];
        vector_push(&run->samples,
                    (struct streamed_sample){sample->address, sample->period, sample->time,
                                             thread->state.name, sample->tid, sample->cpu,
                                             sample->event, tally});
    }
}

static void read_run(void *context, size_t task, unsigned number)
{
    struct streaming *streaming = context;
    struct stream_worker *worker = &streaming->workers[number];
    // Neighbouring runs share cache lines, so each is filled as a copy.
    struct run *shared = &streaming->runs.items[streaming->read_count + task], run = *shared;
    vector_reserve(&run.samples, run.counted->rows.count);
    worker->run = &run;
    input_read_chunk(run.counted->input, run.counted->chunk, &worker->sink, &worker->window);
    worker->run = NULL;
    run.order = reallocate(NULL, run.samples.count, sizeof *run.order);
    for (uint32_t i = 0; i < run.samples.count; i++)
        run.order[i] = (struct sort_item){run.samples.items[i].time, i};
    sort_by_key(run.order, run.samples.count);
    *shared = run;
}

static void release(struct run *run)
{
    vector_deinit(&run->samples);
    free(run->order);
    run->order = NULL;
}

static bool is_earlier(struct sort_item a, struct sort_item b)
{
    return a.key != b.key ? a.key < b.key : a.index < b.index;
}

static void sink_down(struct streaming *streaming, size_t at, struct sort_item item)
{
    struct sort_item *heap = streaming->heap.items;
    size_t count = streaming->heap.count;
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && is_earlier(heap[child + 1], heap[child]);
        if (!is_earlier(heap[child], item))
            break;
        heap[at] = heap[child];
    }
    heap[at] = item;
}

// Enough chunks to be worth starting the workers for, and few enough to stay in their caches.
static size_t size_of_round(const struct streaming *streaming, size_t jobs)
{
    // Reading more where many overlap keeps the rebuilding of the heap linear in all.
    size_t least = MAXIMUM(jobs * LEAST_CHUNKS_PER_WORKER, streaming->heap.count / 4);
    size_t count = 0, left = streaming->runs.count - streaming->read_count;
    for (size_t samples = 0; count < left && (count < least || samples < jobs * SAMPLES_PER_WORKER);
         count++)
        samples += streaming->runs.items[streaming->read_count + count].counted->rows.count;
    return count;
}

static void read_round(struct streaming *streaming, unsigned jobs)
{
    size_t count = size_of_round(streaming, jobs);
    workers_run(jobs, count, read_run, streaming);
    for (; count > 0; count--, streaming->read_count++) {
        const struct run *run = &streaming->runs.items[streaming->read_count];
        if (run->samples.count)
            vector_push(&streaming->heap,
                        (struct sort_item){run->order->key, streaming->read_count});
    }
    for (size_t at = streaming->heap.count / 2; at-- > 0;)
        sink_down(streaming, at, streaming->heap.items[at]);
}

// Passes on what no unread chunk can come before.
static bool pass_on(struct streaming *streaming, struct stream_reader *reader)
{
    uint64_t horizon = streaming->read_count < streaming->runs.count
                           ? streaming->runs.items[streaming->read_count].first_time
                           : UINT64_MAX;
    __auto_type heap = &streaming->heap;
    SCOPED_VECTOR VECTOR(const struct streamed_sample *) samples = {0};
    SCOPED_VECTOR VECTOR(struct run *) emptied = {0};
    while (heap->count && heap->items->key <= horizon) {
        struct sort_item top = *heap->items;
        struct run *run = &streaming->runs.items[top.index];
        vector_push(&samples, &run->samples.items[run->order[run->passed++].index]);
        if (run->passed < run->samples.count) {
            top.key = run->order[run->passed].key;
        } else {
            vector_push(&emptied, run);
            top = heap->items[--heap->count];
        }
        sink_down(streaming, 0, top);
    }
    bool wants_more = reader->take(reader, samples.items, samples.count);
    vector_each(run, &emptied)
        release(*run);
    return wants_more;
}

// Chunks were counted in the order of the inputs and of their places in them.
static int compare_runs(const void *first, const void *second)
{
    const struct run *a = first, *b = second;
    return a->first_time != b->first_time ? COMPARE(a->first_time, b->first_time)
                                          : COMPARE(a->counted, b->counted);
}

void recording_stream(const struct recording *recording, const struct sample_filter *filter,
                      struct stream_reader *reader)
{
    unsigned jobs = recording->jobs;
    struct streaming streaming = {allocate(jobs, sizeof *streaming.workers)};
    for (size_t i = 0; i < jobs; i++)
        streaming.workers[i] = (struct stream_worker){{add_samples}, .threads = {filter}};
    vector_each(counted, &recording->counted) {
        if (counted->rows.count)
            vector_push(
                &streaming.runs,
                (struct run){counted, counted->input->chunks.items[counted->chunk].first_time});
    }
    vector_sort(&streaming.runs, compare_runs);
    do
        read_round(&streaming, jobs);
    while (pass_on(&streaming, reader) && streaming.read_count < streaming.runs.count);

    vector_each(run, &streaming.runs)
        release(run);
    for (size_t i = 0; i < jobs; i++) {
        window_close(&streaming.workers[i].window);
        thread_cache_deinit(&streaming.workers[i].threads);
    }
    free(streaming.workers);
    vector_deinit(&streaming.runs);
    vector_deinit(&streaming.heap);
}
