// One piece of Intel PT on its way to becoming branches. It begins by resuming and ends by pausing,
// at the address with which the next piece begins.
#pragma once

#include "ingest/pt/memory.h"

#ifdef HAVE_LIBIPT

enum {
    // Direct jumps and calls need no packets, so a loop of them would never end.
    MOST_BLOCKS_WITHOUT_PACKET = 1 << 16
};

struct decoding {
    const struct ipt *ipt;
    const struct perf_trace *trace;
    struct traced_memory *memory;
    const struct trace_span *span; // the piece's last
    struct trace_batch *batch;
    struct pt_block_decoder *blocks; // NULL on the shortcut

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

static ALWAYS_INLINE void decoding_add(struct decoding *decoding, runtime_address from,
                                       runtime_address to, enum branch_kind kind)
{
    vector_push(
        &decoding->batch->branches,
        (struct branch_record){.from = from, .to = to, .time = decoding->time, .kind = kind});
}

static ALWAYS_INLINE void decoding_become_certain(struct decoding *decoding,
                                                  runtime_address address)
{
    decoding->certain_count = decoding->batch->branches.count;
    decoding->address = decoding->certain_address = address;
    decoding->pending.address = decoding->uncertain_blocks = 0;
}

static ALWAYS_INLINE void decoding_set_counter(struct decoding *decoding, uint64_t counter)
{
    if (UNLIKELY(counter != decoding->counter)) {
        decoding->counter = counter;
        decoding->time =
            MAXIMUM(decoding->time, ipt_time(decoding->trace, decoding->span, counter));
    }
}

// Finds the thread of the present time, and shows its code.
void decoding_choose_thread(struct decoding *decoding);

void decoding_resume_at(struct decoding *decoding, runtime_address address);
void decoding_pause_at(struct decoding *decoding, runtime_address address, enum branch_kind kind);

// With libipt, which can decode any piece. The bytes have RECOVERY_ROOM before them.
void decode_with_library(struct decoding *decoding, const struct pt_config *config, size_t piece);

#endif
