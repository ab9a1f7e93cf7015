// One piece of Intel PT as branches.
//
// libipt gives blocks of instructions. How a block ended shows only in where the next begins, so
// its last instruction is pending until then. A piece begins by resuming and ends by pausing, at
// the address with which the next one begins.
#include "ingest/pt/recovery.h"

#ifdef HAVE_LIBIPT

#include "base/buffer.h"

enum {
    // Direct jumps and calls need no packets, so a loop of them would never end.
    MOST_BLOCKS_WITHOUT_PACKET = 1 << 16
};

struct pt_worker {
    struct ipt ipt;
    struct traced_memory memory;
    struct buffer copy;
};

struct decoding {
    const struct ipt *ipt;
    const struct perf_trace *trace;
    struct traced_memory *memory;
    const struct trace_span *span; // the piece's last
    struct trace_batch *batch;
    struct pt_block_decoder *blocks;

    struct cpu_turn thread;
    uint64_t counter, time;
    uint64_t valid_until; // the time after which the thread or its mappings may have changed

    bool is_running;
    runtime_address address;          // that the thread is known to have reached
    struct known_instruction pending; // its address is zero if there is none

    // What libipt makes of the code after its last packet may be the next piece's to tell.
    size_t certain_count;
    runtime_address certain_address;
    unsigned uncertain_blocks;
    bool is_in_gap;
};

static ALWAYS_INLINE void add(struct decoding *decoding, runtime_address from, runtime_address to,
                              enum branch_kind kind)
{
    vector_push(&decoding->batch->branches,
                (struct branch_record){from, to, decoding->time, .kind = kind});
}

static ALWAYS_INLINE void become_certain(struct decoding *decoding, runtime_address address)
{
    decoding->certain_count = decoding->batch->branches.count;
    decoding->address = decoding->certain_address = address;
    decoding->pending.address = decoding->uncertain_blocks = 0;
}

static ALWAYS_INLINE void set_counter(struct decoding *decoding, uint64_t counter)
{
    if (UNLIKELY(counter != decoding->counter)) {
        decoding->counter = counter;
        decoding->time =
            MAXIMUM(decoding->time, ipt_time(decoding->trace, decoding->span, counter));
    }
}

static void choose_thread(struct decoding *decoding)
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

static void resume_at(struct decoding *decoding, runtime_address address)
{
    choose_thread(decoding);
    add(decoding, 0, address, BRANCH_UNKNOWN);
    decoding->is_running = true;
    become_certain(decoding, address);
}

static void pause_at(struct decoding *decoding, runtime_address address, enum branch_kind kind)
{
    if (decoding->is_running)
        add(decoding, address, 0, kind);
    decoding->is_running = false;
    become_certain(decoding, 0);
}

static ALWAYS_INLINE void arrive_at(struct decoding *decoding, runtime_address address)
{
    struct known_instruction last = decoding->pending;
    decoding->pending.address = 0;
    decoding->address = address;
    if (UNLIKELY(!decoding->is_running))
        resume_at(decoding, address);
    if (UNLIKELY(!last.address))
        return;
    bool goes_on = address == last.address + last.length;
    if (!goes_on || (last.kind != BRANCH_CONDITIONAL && last.kind != BRANCH_INTERRUPT))
        add(decoding, last.address, address, last.kind);
    if (last.kind != BRANCH_JUMP && last.kind != BRANCH_CALL && last.kind != BRANCH_INTERRUPT)
        become_certain(decoding, address);
    else
        decoding->uncertain_blocks++;
}

// Stops before the pending instruction, whose outcome is not known.
static void break_off(struct decoding *decoding)
{
    pause_at(decoding, decoding->pending.address ? decoding->pending.address : decoding->address,
             BRANCH_INTERRUPT);
}

// Errors that follow each other are one gap.
static void add_gap(struct decoding *decoding, enum trace_gap reason, runtime_address address)
{
    break_off(decoding);
    if (!decoding->is_in_gap)
        add(decoding, reason, address, BRANCH_GAP);
    decoding->is_in_gap = true;
    become_certain(decoding, 0);
}

static void take_event(struct decoding *decoding, const struct pt_event *event)
{
    if (event->has_tsc)
        set_counter(decoding, event->tsc);
    struct known_instruction last = decoding->pending;
    switch (event->type) {
    case ptev_enabled:
        if (!decoding->is_running)
            resume_at(decoding, event->variant.enabled.ip);
        break;
    case ptev_disabled:
        if (last.address && last.kind != BRANCH_INTERRUPT)
            pause_at(decoding, last.address, last.kind);
        else
            pause_at(decoding, last.address ? last.address + last.length : decoding->address,
                     BRANCH_INTERRUPT);
        break;
    case ptev_async_disabled:
        arrive_at(decoding, event->variant.async_disabled.at);
        break_off(decoding);
        break;
    case ptev_async_branch:
        arrive_at(decoding, event->variant.async_branch.from);
        add(decoding, decoding->address, event->variant.async_branch.to, BRANCH_INTERRUPT);
        become_certain(decoding, event->variant.async_branch.to);
        break;
    case ptev_overflow: add_gap(decoding, GAP_OVERFLOW, 0); break;
    default: break;
    }
}

// Threads and mappings change only while the kernel runs. Where that is not traced, it shows as a
// pause.
static void look_from_kernel(struct decoding *decoding, runtime_address address)
{
    if (decoding->time > decoding->valid_until) {
        break_off(decoding);
        resume_at(decoding, address);
    } else if (decoding->batch->branches.count &&
               vector_last(&decoding->batch->branches)->kind == BRANCH_RETURN) {
        choose_thread(decoding);
    }
}

// Gives the error that stopped it, which at the piece's end is pte_eos.
static int decode_blocks(struct decoding *decoding, int status, runtime_address *where)
{
    const struct ipt *ipt = decoding->ipt;
    while (status >= 0) {
        if (UNLIKELY(status & pts_event_pending)) {
            struct pt_event event;
            status = ipt->blk_event(decoding->blocks, &event, sizeof event);
            if (status >= 0)
                take_event(decoding, &event);
            continue;
        }
        struct pt_block block;
        block.ip = block.ninsn = 0;
        status = ipt->blk_next(decoding->blocks, &block, sizeof block);
        if (block.ninsn || (status == -pte_nomap && decoding->is_running))
            arrive_at(decoding, block.ip);
        *where = block.ip;
        if (UNLIKELY(!block.ninsn))
            continue;
        if (UNLIKELY((int64_t)block.ip < 0))
            look_from_kernel(decoding, block.ip);
        decoding->pending = traced_memory_instruction(decoding->memory, block.end_ip);
        decoding->is_in_gap = false;
        uint64_t counter = 0;
        if (decoding->trace->has_times &&
            ipt->blk_time(decoding->blocks, &counter, NULL, NULL) >= 0)
            set_counter(decoding, counter);
        if (UNLIKELY(decoding->uncertain_blocks > MOST_BLOCKS_WITHOUT_PACKET))
            return status & pts_eos ? -pte_eos : -pte_bad_query;
    }
    return status;
}

// Takes back what lies beyond the address with which the next piece begins.
static bool stop_at(struct decoding *decoding, runtime_address address)
{
    struct trace_batch *batch = decoding->batch;
    runtime_address start = decoding->certain_address;
    for (size_t i = decoding->certain_count; i <= batch->branches.count; i++) {
        bool is_last = i == batch->branches.count;
        runtime_address end = !is_last                    ? batch->branches.items[i].from
                              : decoding->pending.address ? decoding->pending.address
                                                          : address;
        if (start <= address && address <= end) {
            batch->branches.count = i;
            pause_at(decoding, address, BRANCH_INTERRUPT);
            return true;
        }
        start = is_last ? 0 : batch->branches.items[i].to;
    }
    return false;
}

static void end_piece(struct decoding *decoding, size_t index)
{
    const struct trace_piece *piece = &decoding->trace->pieces.items[index];
    if (piece->is_continued && decoding->is_running) {
        decoding->time = MAXIMUM(decoding->time, decoding->trace->source.pieces.items[index].limit);
        if (!piece[1].first_address || !stop_at(decoding, piece[1].first_address))
            add_gap(decoding, GAP_LOST_DATA, 0);
    } else if (decoding->is_running) {
        stop_at(decoding, decoding->certain_address);
    }
    if (piece->ends_in_gap)
        add_gap(decoding, GAP_LOST_DATA, 0);
}

static void decode_with_recovery(struct decoding *decoding, const struct pt_config *config)
{
    const struct ipt *ipt = decoding->ipt;
    SCOPED(recovery_deinit) struct recovery recovery = {ipt, config};
    for (struct restart restart = {RECOVERY_ROOM};;) {
        runtime_address where = 0;
        int status = ipt->blk_sync_set(decoding->blocks, restart.offset);
        if (restart.counter)
            set_counter(decoding, restart.counter);
        choose_thread(decoding);
        int error = decode_blocks(decoding, status, &where);
        if (error == -pte_eos)
            return;
        add_gap(decoding, error == -pte_nomap ? GAP_MISSING_CODE : GAP_UNDECODABLE, where);
        uint64_t offset = 0;
        ipt->blk_get_offset(decoding->blocks, &offset);
        if (!recovery_find(&recovery, decoding->memory, MAXIMUM(offset, restart.offset + 1),
                           &restart))
            return;
    }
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
        buffer_add(copy, part.data, part.size);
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
    struct decoding decoding = {&worker->ipt,
                                trace,
                                &worker->memory,
                                span,
                                batch,
                                worker->ipt.blk_alloc_decoder(&config),
                                .time = source->pieces.items[piece].first};
    decode_with_recovery(&decoding, &config);
    end_piece(&decoding, piece);
    worker->ipt.blk_free_decoder(decoding.blocks);
}

void ipt_destroy_decoder(void *decoder)
{
    struct pt_worker *worker = decoder;
    traced_memory_deinit(&worker->memory);
    buffer_deinit(&worker->copy);
    free(worker);
}

#endif
