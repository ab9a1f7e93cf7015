#include "ingest/stream.h"

#include "base/workers.h"
#include "profile/counting/naming.h"
#include "profile/counting/thread_cache.h"

enum {
    // In one round of reading.
    SAMPLES_PER_WORKER = 12 << 10,
    LEAST_CHUNKS_PER_WORKER = 2
};

// One chunk's samples. Each processor's buffer was in order, so they are a few ascending runs.
struct batch {
    const struct counted_chunk *counted;
    uint64_t first_time;
    VECTOR(struct streamed_sample) samples;
    uint64_t *times;  // of the samples again, so that merging reads few cache lines
    id_list starts;   // of the runs
    size_t open_runs; // that have samples left to pass on
};

// The next sample of a run.
struct head {
    uint64_t time;
    uint32_t batch, sample;
};

struct stream_worker {
    struct sample_sink sink;
    struct batch *batch;
    const struct profile *profile;
    struct thread_cache threads;
    struct resolver resolver;
    MAP(struct {
        struct place key;
        uint32_t location_after;
    }) places;
    struct window window;
};

struct streaming {
    struct stream_worker *workers;
    VECTOR(struct batch) batches; // by their first time
    size_t read_count;
    VECTOR(struct head) heap; // the earliest on top
};

// Samples without stacks are small and many, so they are attached again and need nothing kept.
static void locate(struct stream_worker *worker, const struct place *places, size_t count)
{
    struct batch *batch = worker->batch;
    size_t first = batch->samples.count - count;
    uint32_t ids[MAX_SAMPLE_BATCH];
    map_intern_all(&worker->places, places, count, ids);
    for (size_t i = 0; i < count; i++) {
        uint32_t *after = &worker->places.items[ids[i]].location_after;
        if (!*after)
            *after = profile_locate(worker->profile, places[i]) + 1;
        batch->samples.items[first + i].location = *after - 1;
    }
}

static void recall_stacks(struct batch *batch, const struct profile *profile, size_t first)
{
    const struct counted_chunk *counted = batch->counted;
    // There are more samples than rows only if the file has been written to since.
    batch->samples.count = MINIMUM(batch->samples.count, counted->rows.count);
    for (size_t i = first; i < batch->samples.count; i++) {
        const struct tally *tally =
            &profile->tallies.items[counted->first_tally + counted->rows.items[i]];
        batch->samples.items[i].location = tally->location;
        batch->samples.items[i].callers = tally->callers;
    }
}

static void add_samples(struct sample_sink *sink, const struct sample *samples, size_t count)
{
    struct stream_worker *worker = (struct stream_worker *)sink;
    struct batch *batch = worker->batch;
    const struct timeline *timeline = &batch->counted->input->timeline;
    bool is_by_stack = worker->profile->is_by_stack;
    struct place places[MAX_SAMPLE_BATCH];
    size_t first = batch->samples.count, attached = 0;
    for (const struct sample *sample = samples; sample < samples + count; sample++) {
        const struct cached_thread *thread = thread_cache_find(&worker->threads, timeline, sample);
        if (!thread->is_taken ||
            !filter_takes_times(worker->threads.filter, sample->time, sample->time))
            continue;
        if (!is_by_stack)
            places[attached++] = resolver_place(&worker->resolver, timeline, thread->state.space,
                                                sample->mode, sample->address, sample->moment);
        vector_push(&batch->samples, (struct streamed_sample){.address = sample->address,
                                                              .period = sample->period,
                                                              .time = sample->time,
                                                              .thread_name = thread->state.name,
                                                              .pid = sample->pid,
                                                              .tid = sample->tid,
                                                              .cpu = sample->cpu,
                                                              .event = sample->event,
                                                              .location = NO_ID,
                                                              .callers = NO_CALLERS});
    }
    if (is_by_stack)
        recall_stacks(batch, worker->profile, first);
    else
        locate(worker, places, attached);
}

static void read_batch(void *context, size_t task, unsigned number)
{
    struct streaming *streaming = context;
    struct stream_worker *worker = &streaming->workers[number];
    // Neighbouring batches share cache lines, so each is filled as a copy.
    struct batch *shared = &streaming->batches.items[streaming->read_count + task], batch = *shared;
    vector_reserve(&batch.samples, batch.counted->sample_count);
    worker->batch = &batch;
    input_read_chunk(batch.counted->input, batch.counted->chunk, &worker->sink, &worker->window);
    worker->batch = NULL;
    batch.times = reallocate(NULL, batch.samples.count, sizeof *batch.times);
    for (uint32_t i = 0; i < batch.samples.count; i++) {
        batch.times[i] = batch.samples.items[i].time;
        if (i == 0 || batch.times[i] < batch.times[i - 1])
            vector_push(&batch.starts, i);
    }
    batch.open_runs = batch.starts.count;
    *shared = batch;
}

static void release(struct batch *batch)
{
    vector_deinit(&batch->samples);
    vector_deinit(&batch->starts);
    free(batch->times);
    batch->times = NULL;
}

static bool is_earlier(struct head a, struct head b)
{
    return a.time != b.time     ? a.time < b.time
           : a.batch != b.batch ? a.batch < b.batch
                                : a.sample < b.sample;
}

static void sink_down(struct streaming *streaming, size_t at, struct head item)
{
    struct head *heap = streaming->heap.items;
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
    size_t count = 0, left = streaming->batches.count - streaming->read_count;
    for (size_t samples = 0; count < left && (count < least || samples < jobs * SAMPLES_PER_WORKER);
         count++)
        samples += streaming->batches.items[streaming->read_count + count].counted->sample_count;
    return count;
}

static void read_round(struct streaming *streaming, unsigned jobs)
{
    size_t count = size_of_round(streaming, jobs);
    workers_run(jobs, count, read_batch, streaming);
    for (; count > 0; count--, streaming->read_count++) {
        const struct batch *batch = &streaming->batches.items[streaming->read_count];
        vector_each(start, &batch->starts)
            vector_push(&streaming->heap, (struct head){.time = batch->times[*start],
                                                        .batch = streaming->read_count,
                                                        .sample = *start});
    }
    for (size_t at = streaming->heap.count / 2; at-- > 0;)
        sink_down(streaming, at, streaming->heap.items[at]);
}

// Passes on what no unread chunk can come before.
static bool pass_on(struct streaming *streaming, struct stream_reader *reader)
{
    uint64_t horizon = streaming->read_count < streaming->batches.count
                           ? streaming->batches.items[streaming->read_count].first_time
                           : UINT64_MAX;
    __auto_type heap = &streaming->heap;
    SCOPED_VECTOR VECTOR(const struct streamed_sample *) samples = {0};
    SCOPED_VECTOR VECTOR(struct batch *) emptied = {0};
    while (heap->count && heap->items->time <= horizon) {
        struct head top = *heap->items;
        struct batch *batch = &streaming->batches.items[top.batch];
        vector_push(&samples, &batch->samples.items[top.sample++]);
        if (top.sample < batch->samples.count && batch->times[top.sample] >= top.time) {
            top.time = batch->times[top.sample];
        } else {
            top = heap->items[--heap->count];
            if (--batch->open_runs == 0)
                vector_push(&emptied, batch);
        }
        sink_down(streaming, 0, top);
    }
    bool wants_more = reader->take(reader, samples.items, samples.count);
    vector_each(batch, &emptied)
        release(*batch);
    return wants_more;
}

// Chunks were counted in the order of the inputs and of their places in them.
static int compare_batches(const void *first, const void *second)
{
    const struct batch *a = first, *b = second;
    return a->first_time != b->first_time ? COMPARE(a->first_time, b->first_time)
                                          : COMPARE(a->counted, b->counted);
}

void recording_stream(const struct recording *recording, const struct sample_filter *filter,
                      const struct profile *profile, struct stream_reader *reader)
{
    unsigned jobs = recording->jobs;
    struct streaming streaming = {allocate(jobs, sizeof *streaming.workers)};
    for (size_t i = 0; i < jobs; i++)
        streaming.workers[i] =
            (struct stream_worker){.sink = {add_samples}, .profile = profile, .threads = {filter}};
    vector_each(counted, &recording->counted) {
        if (counted->sample_count)
            vector_push(
                &streaming.batches,
                (struct batch){counted, counted->input->chunks.items[counted->chunk].first_time});
    }
    vector_sort(&streaming.batches, compare_batches);
    do
        read_round(&streaming, jobs);
    while (pass_on(&streaming, reader) && streaming.read_count < streaming.batches.count);

    vector_each(batch, &streaming.batches)
        release(batch);
    for (size_t i = 0; i < jobs; i++) {
        window_close(&streaming.workers[i].window);
        thread_cache_deinit(&streaming.workers[i].threads);
        map_deinit(&streaming.workers[i].places);
    }
    free(streaming.workers);
    vector_deinit(&streaming.batches);
    vector_deinit(&streaming.heap);
}
