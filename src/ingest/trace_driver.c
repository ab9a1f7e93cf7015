#include "ingest/trace_driver.h"

#include "base/sort.h"
#include "base/workers.h"

// Following is the quicker part, so a few decoders keep it busy; more would only hold memory.
enum {
    MOST_DECODERS = 8
};

struct decoded_piece {
    struct trace_batch batch;
    size_t slices_left;
};

struct waiting_slice {
    uint64_t time;
    size_t rank, index; // of its piece among all, and its own within that
    struct decoded_piece *piece;
};

// Workers decode pieces at once and take turns at following. So a piece is mostly followed by the
// core that has it in its cache.
struct driving {
    const struct trace_source *source;
    struct trace_counter *tracer;
    struct progress *progress;
    struct sort_item *order; // the pieces by time
    struct turns turns;
    VECTOR(struct waiting_slice) waiting;
    VECTOR(struct decoded_piece *) spare;
    struct decoder_seat {
        void *decoder;
        struct decoded_piece *piece; // to decode into
    } seats[MOST_DECODERS];
};

static int compare_slices(const void *first, const void *second)
{
    const struct waiting_slice *a = first, *b = second;
    if (a->time != b->time)
        return COMPARE(a->time, b->time);
    return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(a->index, b->index);
}

static struct trace_slice slice_of(const struct trace_batch *batch, size_t index)
{
    const struct slice_start *start = &batch->slices.items[index];
    size_t end = index + 1 < batch->slices.count ? start[1].first_branch : batch->branches.count;
    return (struct trace_slice){.pid = start->pid,
                                .tid = start->tid,
                                .cpu = start->cpu,
                                .moment = start->moment,
                                .branches = batch->branches.items + start->first_branch,
                                .count = end - start->first_branch};
}

// A slice waits for as long as a piece that is not yet decoded may hold an earlier one.
static void follow_waiting(struct driving *driving, size_t next_rank)
{
    uint64_t horizon =
        next_rank < driving->source->pieces.count ? driving->order[next_rank].key : UINT64_MAX;
    vector_sort(&driving->waiting, compare_slices);
    size_t kept = 0;
    vector_each(waiting, &driving->waiting) {
        if (waiting->time > horizon) {
            driving->waiting.items[kept++] = *waiting;
            continue;
        }
        struct trace_slice slice = slice_of(&waiting->piece->batch, waiting->index);
        trace_counter_add_slice(driving->tracer, &slice);
        if (--waiting->piece->slices_left == 0)
            vector_push(&driving->spare, waiting->piece);
    }
    driving->waiting.count = kept;
}

// Times within a piece are estimates, and must not change the order in which a buffer has things.
static void queue_slices(struct driving *driving, struct decoded_piece *piece, size_t rank)
{
    struct piece_time bounds = driving->source->pieces.items[driving->order[rank].index];
    uint64_t time = bounds.first;
    for (size_t index = 0; index < piece->batch.slices.count; index++) {
        if (piece->batch.slices.items[index].first_branch == piece->batch.branches.count)
            break;
        uint64_t own = slice_of(&piece->batch, index).branches->time;
        time = MAXIMUM(time, MINIMUM(own, bounds.limit));
        vector_push(
            &driving->waiting,
            (struct waiting_slice){.time = time, .rank = rank, .index = index, .piece = piece});
        piece->slices_left++;
    }
    if (!piece->slices_left)
        vector_push(&driving->spare, piece);
}

static void drive_piece(void *context, size_t rank, unsigned worker)
{
    struct driving *driving = context;
    struct decoder_seat *seat = &driving->seats[worker];
    if (worker == 0)
        progress_show(driving->progress, "Decoding", rank, driving->source->pieces.count);
    struct decoded_piece *piece = seat->piece ? seat->piece : allocate(1, sizeof *piece);
    // Pieces share cache lines with each other, so each is filled as a copy.
    struct trace_batch batch = piece->batch;
    batch.branches.count = batch.slices.count = 0;
    if (!progress_is_cancelled(driving->progress))
        driving->source->decode(driving->source, driving->order[rank].index, &seat->decoder,
                                &batch);
    piece->batch = batch;

    turn_begin(&driving->turns, rank);
    queue_slices(driving, piece, rank);
    follow_waiting(driving, rank + 1);
    seat->piece = driving->spare.count ? driving->spare.items[--driving->spare.count] : NULL;
    turn_end(&driving->turns);
}

static void drive(const struct trace_source *source, struct trace_counter *tracer, unsigned jobs,
                  struct progress *progress)
{
    size_t total = source->pieces.count;
    SCOPED_FREE struct sort_item *order = allocate(total, sizeof *order);
    for (uint32_t i = 0; i < total; i++)
        order[i] = (struct sort_item){source->pieces.items[i].first, i};
    sort_by_key(order, total);

    struct driving driving = {
        .source = source, .tracer = tracer, .progress = progress, .order = order};
    workers_run(MINIMUM(jobs, MOST_DECODERS), total, drive_piece, &driving);

    for (size_t worker = 0; worker < MOST_DECODERS; worker++) {
        if (driving.seats[worker].decoder)
            source->destroy_decoder(driving.seats[worker].decoder);
        if (driving.seats[worker].piece)
            vector_push(&driving.spare, driving.seats[worker].piece);
    }
    vector_each(piece, &driving.spare) {
        vector_deinit(&(*piece)->batch.branches);
        vector_deinit(&(*piece)->batch.slices);
        free(*piece);
    }
    vector_deinit(&driving.spare);
    vector_deinit(&driving.waiting);
}

struct lending_sink {
    struct sample_sink sink;
    const struct event_list *events;
    const struct timeline *timeline;
    struct counter *counter;
    struct trace_counter *tracer;
};

static void take_samples(struct sample_sink *sink, const struct sample *samples, size_t count)
{
    struct lending_sink *lending = (struct lending_sink *)sink;
    for (const struct sample *sample = samples; sample < samples + count; sample++) {
        if (lending->events->items[sample->event].has_traced_stacks)
            trace_counter_add_sample(lending->tracer, sample);
        else
            counter_add(lending->counter, lending->timeline, sample, 1);
    }
}

struct trace_counter *trace_count(const struct recording *recording, const struct input *input,
                                  const struct count_request *request, struct counter *counter)
{
    const struct catalog *catalog = &recording->catalog;
    struct trace_counter *tracer =
        trace_counter_create(counter, &input->timeline, &catalog->images, input->trace->events);
    struct lending_sink sink = {.sink = {take_samples, true},
                                .events = &catalog->events,
                                .timeline = &input->timeline,
                                .counter = counter,
                                .tracer = tracer};
    for (size_t chunk = 0; trace_takes_samples(input, request) && chunk < input->chunks.count;
         chunk++)
        input->adapter->read_chunk(input, chunk, &sink.sink);
    drive(input->trace, tracer, recording->jobs, recording->progress);
    trace_counter_finish(tracer);
    return tracer;
}
