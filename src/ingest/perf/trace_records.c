// Traces that spell out each branch: Intel BTS, and samples that are branches.
#include "ingest/perf/trace.h"

enum {
    BTS_PIECE_SIZE = 16384 * BRANCH_ENTRY_SIZE
};

// An entry has a flag for "predicted", which many processors leave clear. So it is not read.
static void decode_bts(const struct trace_source *source, size_t index, void **decoder,
                       struct trace_batch *batch)
{
    (void)decoder;
    const struct perf_trace *trace = (const struct perf_trace *)source;
    const struct trace_piece *piece = &trace->pieces.items[index];
    const struct trace_span *span = &trace->spans.items[piece->span];
    uint64_t until;
    struct cpu_turn thread = perf_trace_thread(trace, span, 0, &until);
    trace_batch_begin_slice(batch, thread.pid, thread.tid, span->data.cpu, span->moment);

    const struct perf_reader *reader = trace->input->reader;
    struct cursor cursor = cursor_over(bytes_slice(span->data.bytes, piece->offset, piece->size),
                                       reader->header.swapped);
    while (cursor.left >= BRANCH_ENTRY_SIZE) {
        struct branch_record branch = {cursor_u64(&cursor)};
        branch.to = cursor_u64(&cursor);
        cursor_u64(&cursor);
        if (branch.from || branch.to)
            vector_push(&batch->branches, branch);
    }
    if (piece->ends_in_gap)
        vector_push(&batch->branches, (struct branch_record){GAP_LOST_DATA, .kind = BRANCH_GAP});
}

void perf_index_bts(struct perf_trace *trace)
{
    trace->source.decode = decode_bts;
    vector_each(span, &trace->spans) {
        size_t index = vector_index(&trace->spans, span);
        if (trace->pieces.count && !span->continues && span[-1].data.buffer == span->data.buffer)
            vector_last(&trace->pieces)->ends_in_gap = true;
        for (size_t offset = 0; offset < span->data.bytes.size; offset += BTS_PIECE_SIZE) {
            vector_push(
                &trace->pieces,
                (struct trace_piece){.span = index, .offset = offset, .size = BTS_PIECE_SIZE});
            vector_push(&trace->source.pieces, (struct piece_time){0});
        }
    }
}

// A piece is a chunk. Without times, a slice ends wherever a mapping may have changed.
static void decode_samples(const struct trace_source *source, size_t index, void **decoder,
                           struct trace_batch *batch)
{
    (void)decoder;
    const struct input *input = ((const struct perf_trace *)source)->input;
    const struct perf_reader *reader = input->reader;
    const struct chunk *chunk = &input->chunks.items[index];
    struct cursor stream = cursor_over(chunk->bytes, reader->header.swapped);
    const struct slice_start *slice = NULL;
    for (struct perf_record record; perf_record_next(&stream, &record);) {
        uint32_t event =
            record.type == RECORD_SAMPLE ? perf_event_of_sample(&reader->header, &record) : NO_ID;
        const struct perf_attribute *attribute =
            event == NO_ID ? NULL : &reader->header.events.items[event].attribute;
        if (!attribute || !perf_samples_are_branches(attribute)) {
            slice = NULL;
            continue;
        }
        struct sample sample;
        perf_parse_sample(attribute, &record, &sample);
        if (!slice || slice->tid != sample.tid || slice->cpu != sample.cpu) {
            uint64_t moment = !reader->has_times
                                  ? chunk->position + (record.body.data - chunk->bytes.data)
                              : sample.time ? 0
                                            : UINT64_MAX;
            trace_batch_begin_slice(batch, sample.pid, sample.tid, sample.cpu, moment);
            slice = vector_last(&batch->slices);
        }
        struct branch_record branch = {.from = sample.address,
                                       .to = perf_sample_target(attribute, &record),
                                       .time = sample.time};
        if (branch.from || branch.to)
            vector_push(&batch->branches, branch);
    }
}

void perf_index_branch_samples(struct perf_trace *trace)
{
    const struct perf_reader *reader = trace->input->reader;
    bool has_any = false;
    vector_each(event, &reader->header.events)
        has_any |= perf_samples_are_branches(&event->attribute);
    if (!has_any)
        return;
    trace->source.decode = decode_samples;
    vector_each(chunk, &trace->input->chunks) {
        vector_push(&trace->source.pieces, (struct piece_time){0});
        trace->has_times |= chunk->last_time > 0;
    }
}
