#include "ingest/stream.h"

#include "base/sort.h"
#include "base/workers.h"
#include "profile/naming.h"
#include "profile/thread_cache.h"
#include "profile/walker.h"

enum {
    // In one round of reading.
    FRAMES_PER_WORKER = 32 << 10,
    LEAST_CHUNKS_PER_WORKER = 4,
    MOST_CHUNKS_PER_WORKER = 128
};

// One chunk's samples, and how far they have been passed on.
struct run {
    const struct input *input;
    size_t chunk;
    uint64_t first_time;
    VECTOR(struct streamed_sample) samples;
    VECTOR(struct stream_frame) frames;
    struct sort_item *order;
    size_t passed;
};

struct stream_worker {
    struct sample_sink sink;
    const struct profile *profile;
    struct run *run;
    struct thread_cache threads;
    struct resolver resolver;
    struct stack_table sites;
    struct walker *walker; // NULL without stacks
    struct window window;
    VECTOR(struct stream_frame) callers; // for each site; its location is NO_ID until it is needed
    MAP(struct {
        struct place key;
        uint32_t location_after;
    }) places;
};

struct streaming {
    struct stream_worker *workers;
    VECTOR(struct run) runs; // by their first time
    size_t read_count, frames_read;
    VECTOR(struct sort_item) heap; // the runs that have samples left, by the time of the next
};

static uint32_t locate(const struct stream_worker *worker, image_offset offset, uint32_t image)
{
    return profile_locate(worker->profile, (struct place){offset, image});
}

static void add_callers(struct stream_worker *worker, uint32_t stack)
{
    const struct stack_table *table = &worker->sites;
    while (worker->callers.count < table->sites.count) {
        struct site_key key = table->sites.items[worker->callers.count].key;
        vector_push(&worker->callers, (struct stream_frame){NO_ID, key.is_return});
    }
    for (; stack != NO_CALLERS; stack = table->nodes.items[stack - 1].parent) {
        uint32_t site = table->nodes.items[stack - 1].site;
        struct stream_frame *frame = &worker->callers.items[site];
        if (UNLIKELY(frame->location == NO_ID))
            frame->location = locate(worker, table->sites.items[site].key.offset,
                                     table->sites.items[site].key.image);
        vector_push(&worker->run->frames, *frame);
    }
}

// Leaves the location of the sample's first frame open. False if the filter leaves it out.
static bool add_sample(struct stream_worker *worker, const struct sample *sample,
                       struct place *place)
{
    struct run *run = worker->run;
    const struct timeline *timeline = &run->input->timeline;
    const struct cached_thread *cached = thread_cache_find(&worker->threads, timeline, sample);
    if (!cached->is_taken ||
        !filter_takes_times(worker->threads.filter, sample->time, sample->time))
        return false;
    const struct thread_state *thread = &cached->state;
    *place = resolver_place(&worker->resolver, timeline, thread->space, sample->mode,
                            sample->address, sample->moment);
    size_t first_frame = run->frames.count;
    vector_push(&run->frames, (struct stream_frame){NO_ID});
    if (worker->walker)
        add_callers(worker,
                    walker_callers(worker->walker,
                                   &(struct walk_start){sample, timeline, thread->space, *place}));
    vector_push(&run->samples, (struct streamed_sample){
                                   sample->address, sample->period, sample->time, thread->name,
                                   sample->pid, sample->tid, sample->cpu, sample->event,
                                   .frame_count = run->frames.count - first_frame});
    return true;
}

static void add_samples(struct sample_sink *sink, const struct sample *samples, size_t count)
{
    struct stream_worker *worker = (struct stream_worker *)sink;
    struct place places[MAX_SAMPLE_BATCH];
    size_t first_frames[MAX_SAMPLE_BATCH], taken = 0;
    for (size_t i = 0; i < count; i++) {
        first_frames[taken] = worker->run->frames.count;
        taken += add_sample(worker, &samples[i], &places[taken]);
    }
    uint32_t ids[MAX_SAMPLE_BATCH];
    map_intern_all(&worker->places, places, taken, ids);
    for (size_t i = 0; i < taken; i++) {
        uint32_t *after = &worker->places.items[ids[i]].location_after;
        if (!*after)
            *after = locate(worker, places[i].offset, places[i].image) + 1;
        worker->run->frames.items[first_frames[i]].location = *after - 1;
    }
}

static void read_run(void *context, size_t task, unsigned number)
{
    struct streaming *streaming = context;
    struct stream_worker *worker = &streaming->workers[number];
    // Neighbouring runs share cache lines, so each is filled as a copy.
    struct run *shared = &streaming->runs.items[streaming->read_count + task], run = *shared;
    worker->run = &run;
    input_read_chunk(run.input, run.chunk, &worker->sink, &worker->window);
    worker->run = NULL;
    run.order = reallocate(NULL, run.samples.count, sizeof *run.order);
    const struct stream_frame *frames = run.frames.items;
    for (uint32_t i = 0; i < run.samples.count; frames += run.samples.items[i++].frame_count) {
        run.samples.items[i].frames = frames;
        run.order[i] = (struct sort_item){run.samples.items[i].time, i};
    }
    sort_by_key(run.order, run.samples.count);
    *shared = run;
}

static void release(struct run *run)
{
    vector_deinit(&run->samples);
    vector_deinit(&run->frames);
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
static size_t size_of_round(const struct streaming *streaming, unsigned jobs)
{
    size_t each = FRAMES_PER_WORKER * streaming->read_count / (streaming->frames_read + 1);
    size_t count = jobs * MINIMUM(MAXIMUM(each, LEAST_CHUNKS_PER_WORKER), MOST_CHUNKS_PER_WORKER);
    // Reading more where many overlap keeps the rebuilding of the heap linear in all.
    count = MAXIMUM(count, streaming->heap.count / 4);
    return MINIMUM(count, streaming->runs.count - streaming->read_count);
}

static void read_round(struct streaming *streaming, unsigned jobs)
{
    size_t count = size_of_round(streaming, jobs);
    workers_run(jobs, count, read_run, streaming);
    for (; count > 0; count--, streaming->read_count++) {
        const struct run *run = &streaming->runs.items[streaming->read_count];
        streaming->frames_read += run->frames.count;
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

static int compare_runs(const void *first, const void *second)
{
    const struct run *a = first, *b = second;
    if (a->first_time != b->first_time)
        return COMPARE(a->first_time, b->first_time);
    return a->input != b->input ? COMPARE(a->input->number, b->input->number)
                                : COMPARE(a->chunk, b->chunk);
}

void recording_stream(const struct recording *recording, const struct sample_filter *filter,
                      const struct profile *profile, struct stream_reader *reader)
{
    unsigned jobs = recording->jobs;
    struct streaming streaming = {allocate(jobs, sizeof *streaming.workers)};
    for (struct stream_worker *worker = streaming.workers; worker < streaming.workers + jobs;
         worker++) {
        worker->sink = (struct sample_sink){add_samples, profile->is_by_stack};
        worker->threads.filter = filter;
        worker->profile = profile;
        if (profile->is_by_stack)
            worker->walker = walker_create(&worker->sites, &worker->resolver, profile->images);
    }
    vector_each(input, &recording->inputs) {
        vector_each(chunk, &(*input)->chunks) {
            if (filter_takes_times(filter, chunk->first_time, chunk->last_time))
                vector_push(&streaming.runs,
                            (struct run){*input, vector_index(&(*input)->chunks, chunk),
                                         chunk->first_time});
        }
    }
    vector_sort(&streaming.runs, compare_runs);
    do
        read_round(&streaming, jobs);
    while (pass_on(&streaming, reader) && streaming.read_count < streaming.runs.count);

    vector_each(run, &streaming.runs)
        release(run);
    for (struct stream_worker *worker = streaming.workers; worker < streaming.workers + jobs;
         worker++) {
        window_close(&worker->window);
        walker_destroy(worker->walker);
        stack_table_deinit(&worker->sites);
        vector_deinit(&worker->callers);
        map_deinit(&worker->places);
        thread_cache_deinit(&worker->threads);
    }
    free(streaming.workers);
    vector_deinit(&streaming.runs);
    vector_deinit(&streaming.heap);
}
