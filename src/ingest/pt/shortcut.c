#include "ingest/pt/shortcut.h"

#ifdef HAVE_LIBIPT

#include "format/pt_packet.h"
#include "profile/branch_counts.h"

enum {
    RETURN_STACK_SIZE = 64, // the processor's own
    LONGEST_BLOCK = 1 << 16
};

struct shortcut {
    struct decoding *decoding;
    traced_block_map *blocks;
    struct packet_reader packets;
    uint32_t at; // the block that is about to run

    // The calls whose returns may be told as a mere "taken".
    uint32_t calls[RETURN_STACK_SIZE];
    unsigned top, depth;
};

// Where no branch ends it, its kind is BRANCH_GAP.
static uint32_t find_block(struct shortcut *shortcut, runtime_address start)
{
    struct traced_memory *memory = shortcut->decoding->memory;
    size_t known = shortcut->blocks->count;
    uint32_t id =
        map_intern(shortcut->blocks, (struct traced_block_key){start, memory->view->number});
    if (id < known)
        return id;
    struct traced_block *block = &shortcut->blocks->items[id];
    *block = (struct traced_block){
        .key = block->key, .last = start, .next = {NO_ID, NO_ID}, .kind = BRANCH_GAP};
    for (struct instruction last;
         (int64_t)start > 0 && block->last - start < LONGEST_BLOCK &&
         traced_memory_read(memory, block->last, &last) && last.flow != FLOW_TRAP;
         block->last += last.length) {
        if (last.flow != FLOW_NEXT) {
            block->target = last.target;
            block->length = last.length;
            block->kind = branch_kind_of(&last);
            break;
        }
    }
    return id;
}

static uint32_t link_block(struct shortcut *shortcut, uint32_t id, bool is_taken)
{
    const struct traced_block *block = &shortcut->blocks->items[id];
    uint32_t next = find_block(shortcut, is_taken ? block->target : block->last + block->length);
    return shortcut->blocks->items[id].next[is_taken] = next;
}

static ALWAYS_INLINE uint32_t block_after(struct shortcut *shortcut, uint32_t id, bool is_taken)
{
    uint32_t next = shortcut->blocks->items[id].next[is_taken];
    return UNLIKELY(next == NO_ID) ? link_block(shortcut, id, is_taken) : next;
}

static ALWAYS_INLINE struct traced_block *current(const struct shortcut *shortcut)
{
    return &shortcut->blocks->items[shortcut->at];
}

// A call of the next instruction is one that the processor does not remember.
static ALWAYS_INLINE void take_branch(struct shortcut *shortcut)
{
    const struct traced_block *block = current(shortcut);
    decoding_add(shortcut->decoding, block->last, block->target, block->kind);
    if (block->kind == BRANCH_INDIRECT_CALL ||
        (block->kind == BRANCH_CALL && block->target != block->last + block->length)) {
        shortcut->calls[shortcut->top++ % RETURN_STACK_SIZE] = shortcut->at;
        shortcut->depth += shortcut->depth < RETURN_STACK_SIZE;
    }
    shortcut->at = block_after(shortcut, shortcut->at, true);
}

static ALWAYS_INLINE bool is_direct(const struct traced_block *block)
{
    return block->kind == BRANCH_JUMP || block->kind == BRANCH_CALL;
}

// Goes on for as long as that takes no packet, but not beyond `stop`.
static ALWAYS_INLINE bool run_on(struct shortcut *shortcut, runtime_address stop)
{
    for (unsigned count = 0; count < MOST_BLOCKS_WITHOUT_PACKET; count++) {
        const struct traced_block *block = current(shortcut);
        if (stop && block->key.start <= stop && stop <= block->last)
            return true;
        if (!is_direct(block))
            return !stop;
        take_branch(shortcut);
    }
    return false;
}

static bool take_target(struct shortcut *shortcut, runtime_address target)
{
    struct traced_block *block = current(shortcut);
    if (!branch_is_indirect(block->kind) && block->kind != BRANCH_RETURN)
        return false;
    if (block->target != target) {
        block->target = target;
        block->next[true] = NO_ID;
    }
    take_branch(shortcut);
    return true;
}

static ALWAYS_INLINE enum plain_packet read_packet(struct shortcut *shortcut, uint64_t *value)
{
    enum plain_packet packet = packet_read(&shortcut->packets, value);
    decoding_set_counter(shortcut->decoding, shortcut->packets.counter);
    return packet;
}

// Takes the outcomes that are those of conditional branches, and gives how many are left. Each
// branch is written in any case and kept if it was taken, since that is hard to predict.
static ALWAYS_INLINE int take_conditionals(struct shortcut *shortcut, uint64_t outcomes, int left)
{
    struct trace_batch *batch = shortcut->decoding->batch;
    vector_reserve(&batch->branches, batch->branches.count + left);
    struct branch_record *out = batch->branches.items + batch->branches.count;
    const uint64_t time = shortcut->decoding->time;
    uint32_t at = shortcut->at;
    for (const struct traced_block *block = current(shortcut);
         left > 0 && block->kind == BRANCH_CONDITIONAL; block = &shortcut->blocks->items[at]) {
        bool is_taken = outcomes >> --left & 1;
        *out = (struct branch_record){
            .from = block->last, .to = block->target, .time = time, .kind = BRANCH_CONDITIONAL};
        out += is_taken;
        at = block_after(shortcut, at, is_taken);
    }
    batch->branches.count = out - batch->branches.items;
    shortcut->at = at;
    return left;
}

static ALWAYS_INLINE bool take_return(struct shortcut *shortcut)
{
    if (!shortcut->depth)
        return false;
    runtime_address from = current(shortcut)->last;
    shortcut->depth--;
    shortcut->at =
        block_after(shortcut, shortcut->calls[--shortcut->top % RETURN_STACK_SIZE], false);
    decoding_add(shortcut->decoding, from, current(shortcut)->key.start, BRANCH_RETURN);
    return true;
}

// The processor may put off the target of an indirect branch until a packet of outcomes is full.
static ALWAYS_INLINE bool take_outcomes(struct shortcut *shortcut, uint64_t outcomes)
{
    int left = 63 - __builtin_clzll(outcomes);
    while ((left = take_conditionals(shortcut, outcomes, left)) > 0) {
        uint64_t target = 0;
        bool fits;
        if (is_direct(current(shortcut)))
            fits = run_on(shortcut, 0);
        else if (current(shortcut)->kind == BRANCH_RETURN)
            fits = (outcomes >> --left & 1) && take_return(shortcut);
        else
            fits = read_packet(shortcut, &target) == PACKET_TARGET && take_target(shortcut, target);
        if (!fits)
            return false;
    }
    return true;
}

// A call that was made in another thread, or under other mappings, has the wrong links.
static void resume(struct shortcut *shortcut, runtime_address address)
{
    decoding_resume_at(shortcut->decoding, address);
    shortcut->at = find_block(shortcut, address);
    for (unsigned i = 1; i <= shortcut->depth; i++) {
        uint32_t *call = &shortcut->calls[(shortcut->top - i) % RETURN_STACK_SIZE];
        struct traced_block_key key = shortcut->blocks->items[*call].key;
        if (key.view != current(shortcut)->key.view)
            *call = find_block(shortcut, key.start);
    }
}

static bool pause_at(struct shortcut *shortcut, runtime_address address)
{
    if (!run_on(shortcut, address))
        return false;
    decoding_pause_at(shortcut->decoding, address, BRANCH_INTERRUPT);
    return true;
}

static bool take_packet(struct shortcut *shortcut, enum plain_packet packet, uint64_t value)
{
    struct decoding *decoding = shortcut->decoding;
    if (!decoding->is_running) {
        if (packet == PACKET_ENABLE || packet == PACKET_STATUS)
            resume(shortcut, value);
        return decoding->is_running;
    }
    switch (packet) {
    case PACKET_TARGET: return run_on(shortcut, 0) && take_target(shortcut, value);
    case PACKET_STATUS: return true;
    case PACKET_SOURCE:
        return value && read_packet(shortcut, &(uint64_t){0}) == PACKET_DISABLE &&
               pause_at(shortcut, value);
    case PACKET_DISABLE:
        if (!run_on(shortcut, 0) || current(shortcut)->kind != BRANCH_SYSTEM_CALL)
            return false;
        decoding_pause_at(decoding, current(shortcut)->last, BRANCH_SYSTEM_CALL);
        return true;
    default: return false;
    }
}

static bool end_piece(struct shortcut *shortcut, size_t index)
{
    struct decoding *decoding = shortcut->decoding;
    const struct trace_piece *piece = &decoding->trace->pieces.items[index];
    if (!decoding->is_running)
        return true;
    if (!piece->is_continued || !piece[1].first_address)
        return false;
    decoding->time = MAXIMUM(decoding->time, decoding->trace->source.pieces.items[index].limit);
    return pause_at(shortcut, piece[1].first_address);
}

bool decode_by_shortcut(struct decoding *decoding, traced_block_map *blocks,
                        const struct pt_config *config, size_t piece)
{
    if (decoding->trace->pieces.items[piece].ends_in_gap)
        return false;
    struct bytes bytes = {config->begin, config->end - config->begin};
    struct shortcut shortcut = {.decoding = decoding,
                                .blocks = blocks,
                                .packets = {.cursor = cursor_over(bytes, false),
                                            .numerator = config->cpuid_0x15_ebx,
                                            .denominator = config->cpuid_0x15_eax,
                                            .tick_shift = config->mtc_freq}};
    for (;;) {
        uint64_t value = 0;
        enum plain_packet packet = read_packet(&shortcut, &value);
        if (packet == PACKET_END)
            return end_piece(&shortcut, piece);
        if (packet == PACKET_OUTCOMES && decoding->is_running
                ? !take_outcomes(&shortcut, value)
                : !take_packet(&shortcut, packet, value))
            return false;
    }
}

#endif
