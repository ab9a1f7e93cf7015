// Decodes a piece with libipt, which gives blocks of instructions. How a block ended shows only in
// where the next begins, so its last instruction is pending until then.
#include "ingest/pt/decoding.h"
#include "ingest/pt/recovery.h"

#ifdef HAVE_LIBIPT

static ALWAYS_INLINE void arrive_at(struct decoding *decoding, runtime_address address)
{
    struct known_instruction last = decoding->pending;
    decoding->pending.address = 0;
    decoding->address = address;
    if (UNLIKELY(!decoding->is_running))
        decoding_resume_at(decoding, address);
    if (UNLIKELY(!last.address))
        return;
    bool goes_on = address == last.address + last.length;
    if (!goes_on || (last.kind != BRANCH_CONDITIONAL && last.kind != BRANCH_INTERRUPT))
        decoding_add(decoding, last.address, address, last.kind);
    if (last.kind != BRANCH_JUMP && last.kind != BRANCH_CALL && last.kind != BRANCH_INTERRUPT)
        decoding_become_certain(decoding, address);
    else
        decoding->uncertain_blocks++;
}

// Stops before the pending instruction, whose outcome is not known.
static void break_off(struct decoding *decoding)
{
    decoding_pause_at(decoding,
                      decoding->pending.address ? decoding->pending.address : decoding->address,
                      BRANCH_INTERRUPT);
}

// Errors that follow each other are one gap.
static void add_gap(struct decoding *decoding, enum trace_gap reason, runtime_address address)
{
    break_off(decoding);
    if (!decoding->is_in_gap)
        decoding_add(decoding, reason, address, BRANCH_GAP);
    else if (reason == GAP_MISSING_CODE)
        decoding_add(decoding, GAP_GOES_ON, address, BRANCH_GAP);
    decoding->is_in_gap = true;
    decoding_become_certain(decoding, 0);
}

static void take_event(struct decoding *decoding, const struct pt_event *event)
{
    if (event->has_tsc)
        decoding_set_counter(decoding, event->tsc);
    // From 2.1, libipt repeats at each sync point whether tracing is on.
    if (event->status_update && (event->type == ptev_enabled || event->type == ptev_disabled))
        return;
    struct known_instruction last = decoding->pending;
    switch (event->type) {
    case ptev_enabled:
        if (!decoding->is_running)
            decoding_resume_at(decoding, event->variant.enabled.ip);
        break;
    case ptev_disabled:
        if (last.address && last.kind != BRANCH_INTERRUPT)
            decoding_pause_at(decoding, last.address, last.kind);
        else
            decoding_pause_at(decoding,
                              last.address ? last.address + last.length : decoding->address,
                              BRANCH_INTERRUPT);
        break;
    case ptev_async_disabled:
        arrive_at(decoding, event->variant.async_disabled.at);
        break_off(decoding);
        break;
    case ptev_async_branch:
        arrive_at(decoding, event->variant.async_branch.from);
        decoding_add(decoding, decoding->address, event->variant.async_branch.to, BRANCH_INTERRUPT);
        decoding_become_certain(decoding, event->variant.async_branch.to);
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
        decoding_resume_at(decoding, address);
    } else if (decoding->batch->branches.count &&
               vector_last(&decoding->batch->branches)->kind == BRANCH_RETURN) {
        decoding_choose_thread(decoding);
    }
}

// Gives the error that stopped it, which at the piece's end is pte_eos.
static int decode_blocks(struct decoding *decoding, int status, runtime_address *where)
{
    const struct ipt *ipt = decoding->ipt;
    bool is_out_of_packets = false;
    while (status >= 0) {
        is_out_of_packets = status & pts_eos;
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
        uint32_t lost; // libipt 2.1 gives no time without a place for these
        if (decoding->trace->has_times &&
            ipt->blk_time(decoding->blocks, &counter, &lost, &lost) >= 0)
            decoding_set_counter(decoding, counter);
        if (UNLIKELY(decoding->uncertain_blocks > MOST_BLOCKS_WITHOUT_PACKET))
            return status & pts_eos ? -pte_eos : -pte_bad_query;
    }
    // From 2.1, a branch that finds no packet left is called a bad query.
    return is_out_of_packets && status == -pte_bad_query ? -pte_eos : status;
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
            decoding_pause_at(decoding, address, BRANCH_INTERRUPT);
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

static void decode_all(struct decoding *decoding, const struct pt_config *config)
{
    const struct ipt *ipt = decoding->ipt;
    SCOPED(recovery_deinit) struct recovery recovery = {ipt, config};
    for (struct restart restart = {RECOVERY_ROOM};;) {
        runtime_address where = 0;
        int status = ipt->blk_sync_set(decoding->blocks, restart.offset);
        if (restart.counter)
            decoding_set_counter(decoding, restart.counter);
        decoding_choose_thread(decoding);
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

void decode_with_library(struct decoding *decoding, const struct pt_config *config, size_t piece)
{
    decoding->blocks = decoding->ipt->blk_alloc_decoder(config);
    decode_all(decoding, config);
    end_piece(decoding, piece);
    decoding->ipt->blk_free_decoder(decoding->blocks);
}

#endif
