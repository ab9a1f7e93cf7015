// What both ways of decoding a piece share, and the choice between them.
#include "ingest/pt/recovery.h"
#include "ingest/pt/shortcut.h"

#ifdef HAVE_LIBIPT

#include "base/buffer.h"

struct pt_worker {
    struct ipt ipt;
    struct traced_memory memory;
    traced_block_map shortcuts;
    struct buffer copy;
};

void decoding_choose_thread(struct decoding *decoding)
{
    const struct perf_trace *trace = decoding->trace;
    const struct perf_reader *reader = trace->input->reader;
    struct cpu_turn thread =
        perf_trace_thread(trace, decoding->span, decoding->time, &decoding->valid_until);
    uint64_t fixed_moment = trace->has_times && reader->has_times ? 0 : decoding->span->moment;
    uint64_t moment = fixed_moment ? fixed_moment : decoding->time;
    if (!decoding->batch->slices.count || thread.tid != decoding->thread.tid ||
        thread.since != decoding->thread.since)
        trace_batch_begin_slice(decoding->batch, thread.pid, thread.tid, decoding->span->data.cpu,
                                fixed_moment);
    decoding->thread = thread;
    struct thread_state state =
        timeline_thread(&trace->input->timeline, thread.pid, thread.tid, moment);
    traced_memory_show(decoding->memory, decoding->blocks, state.space, moment);
}

void decoding_resume_at(struct decoding *decoding, runtime_address address)
{
    decoding_choose_thread(decoding);
    decoding_add(decoding, 0, address, BRANCH_UNKNOWN);
    decoding->is_running = true;
    decoding_become_certain(decoding, address);
}

void decoding_pause_at(struct decoding *decoding, runtime_address address, enum branch_kind kind)
{
    if (decoding->is_running)
        decoding_add(decoding, address, 0, kind);
    decoding->is_running = false;
    decoding_become_certain(decoding, 0);
}

// Gives the last span that the piece has bytes of.
static const struct trace_span *copy_piece(const struct perf_trace *trace,
                                           const struct trace_piece *piece, struct buffer *copy)
{
    copy->count = 0;
    buffer_add_repeated(copy, 0, RECOVERY_ROOM);
    const struct trace_span *span = &trace->spans.items[piece->span];
    for (size_t offset = piece->offset, left = piece->size;; offset = 0, span++) {
        struct bytes part = bytes_slice(span->data.bytes, offset, left);
        buffer_add_bytes(copy, part);
        left -= part.size;
        if (!left)
            return span;
    }
}

void ipt_decode_piece(const struct trace_source *source, size_t piece, void **decoder,
                      struct trace_batch *batch)
{
    const struct perf_trace *trace = (const struct perf_trace *)source;
    struct pt_worker *worker = *decoder;
    if (!worker) {
        worker = *decoder = allocate(1, sizeof *worker);
        ipt_load(&worker->ipt);
        worker->memory.ipt = &worker->ipt;
        worker->memory.trace = trace;
    }
    const struct trace_span *span = copy_piece(trace, &trace->pieces.items[piece], &worker->copy);
    struct pt_config config = ipt_config(
        &worker->ipt, trace, (struct bytes){(uint8_t *)worker->copy.items, worker->copy.count});
    struct decoding start = {.ipt = &worker->ipt,
                             .trace = trace,
                             .memory = &worker->memory,
                             .span = span,
                             .batch = batch,
                             .time = source->pieces.items[piece].first};
    struct decoding decoding = start;
    if (decode_by_shortcut(&decoding, &worker->shortcuts, &config, piece))
        return;
    decoding = start;
    batch->branches.count = batch->slices.count = 0;
    decode_with_library(&decoding, &config, piece);
}

void ipt_destroy_decoder(void *decoder)
{
    struct pt_worker *worker = decoder;
    traced_memory_deinit(&worker->memory);
    map_deinit(&worker->shortcuts);
    buffer_deinit(&worker->copy);
    free(worker);
}

#endif
