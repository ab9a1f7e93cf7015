#include "ingest/pt/shortcut.h"

#ifdef HAVE_LIBIPT

#include "format/pt_packet.h"
#include "profile/branch_counts.h"

enum {
    RETURN_STACK_SIZE = 64, // the processor's own
    LONGEST_STRETCH = 1 << 16
};

struct walk {
    struct decoding *decoding;
    stretch_map *stretches;
    struct packet_reader packets;
    uint32_t at; // the stretch that is about to run

    // The calls whose returns may be told as a mere "taken".
    uint32_t calls[RETURN_STACK_SIZE];
    unsigned top, depth;
};

// Where no branch ends it, its kind is BRANCH_GAP.
static uint32_t find_stretch(struct walk *walk, runtime_address start)
{
    struct traced_memory *memory = walk->decoding->memory;
    size_t known = walk->stretches->count;
    uint32_t id = map_intern(walk->stretches, (struct stretch_key){start, memory->view->number});
    if (id < known)
        return id;
    struct stretch *stretch = &walk->stretches->items[id];
    *stretch = (struct stretch){stretch->key, start, .next = {NO_ID, NO_ID}, .kind = BRANCH_GAP};
    for (struct instruction last;
         (int64_t)start > 0 && stretch->last - start < LONGEST_STRETCH &&
         traced_memory_read(memory, stretch->last, &last) && last.flow != FLOW_TRAP;
         stretch->last += last.length) {
        if (last.flow != FLOW_NEXT) {
            stretch->target = last.target;
            stretch->length = last.length;
            stretch->kind = branch_kind_of(&last);
            break;
        }
    }
    return id;
}

static uint32_t link_stretch(struct walk *walk, uint32_t id, bool is_taken)
{
    const struct stretch *stretch = &walk->stretches->items[id];
    uint32_t next =
        find_stretch(walk, is_taken ? stretch->target : stretch->last + stretch->length);
    return walk->stretches->items[id].next[is_taken] = next;
}

static ALWAYS_INLINE uint32_t stretch_after(struct walk *walk, uint32_t id, bool is_taken)
{
    uint32_t next = walk->stretches->items[id].next[is_taken];
    return UNLIKELY(next == NO_ID) ? link_stretch(walk, id, is_taken) : next;
}

static ALWAYS_INLINE struct stretch *current(const struct walk *walk)
{
    return &walk->stretches->items[walk->at];
}

// A call of the next instruction is one that the processor does not remember.
static ALWAYS_INLINE void take_branch(struct walk *walk)
{
    const struct stretch *stretch = current(walk);
    decoding_add(walk->decoding, stretch->last, stretch->target, stretch->kind);
    if (stretch->kind == BRANCH_INDIRECT_CALL ||
        (stretch->kind == BRANCH_CALL && stretch->target != stretch->last + stretch->length)) {
        walk->calls[walk->top++ % RETURN_STACK_SIZE] = walk->at;
        walk->depth += walk->depth < RETURN_STACK_SIZE;
    }
    walk->at = stretch_after(walk, walk->at, true);
}

static ALWAYS_INLINE bool is_direct(const struct stretch *stretch)
{
    return stretch->kind == BRANCH_JUMP || stretch->kind == BRANCH_CALL;
}

// Goes on for as long as that takes no packet, but not beyond `stop`.
static ALWAYS_INLINE bool run_on(struct walk *walk, runtime_address stop)
{
    for (unsigned count = 0; count < MOST_BLOCKS_WITHOUT_PACKET; count++) {
        const struct stretch *stretch = current(walk);
        if (stop && stretch->key.start <= stop && stop <= stretch->last)
            return true;
        if (!is_direct(stretch))
            return !stop;
        take_branch(walk);
    }
    return false;
}

static bool take_target(struct walk *walk, runtime_address target)
{
    struct stretch *stretch = current(walk);
    if (!branch_is_indirect(stretch->kind) && stretch->kind != BRANCH_RETURN)
        return false;
    if (stretch->target != target) {
        stretch->target = target;
        stretch->next[true] = NO_ID;
    }
    take_branch(walk);
    return true;
}

static ALWAYS_INLINE enum plain_packet read_packet(struct walk *walk, uint64_t *value)
{
    enum plain_packet packet = packet_read(&walk->packets, value);
    decoding_set_counter(walk->decoding, walk->packets.counter);
    return packet;
}

// Takes the outcomes that are those of conditional branches, and gives how many are left. Each
// branch is written in any case and kept if it was taken, since that is hard to predict.
static ALWAYS_INLINE int take_conditionals(struct walk *walk, uint64_t outcomes, int left)
{
    struct trace_batch *batch = walk->decoding->batch;
    vector_reserve(&batch->branches, batch->branches.count + left);
    struct branch_record *out = batch->branches.items + batch->branches.count;
    const uint64_t time = walk->decoding->time;
    uint32_t at = walk->at;
    for (const struct stretch *stretch = current(walk);
         left > 0 && stretch->kind == BRANCH_CONDITIONAL; stretch = &walk->stretches->items[at]) {
        bool is_taken = outcomes >> --left & 1;
        *out = (struct branch_record){stretch->last, stretch->target, time,
                                      .kind = BRANCH_CONDITIONAL};
        out += is_taken;
        at = stretch_after(walk, at, is_taken);
    }
    batch->branches.count = out - batch->branches.items;
    walk->at = at;
    return left;
}

static ALWAYS_INLINE bool take_return(struct walk *walk)
{
    if (!walk->depth)
        return false;
    runtime_address from = current(walk)->last;
    walk->depth--;
    walk->at = stretch_after(walk, walk->calls[--walk->top % RETURN_STACK_SIZE], false);
    decoding_add(walk->decoding, from, current(walk)->key.start, BRANCH_RETURN);
    return true;
}

// The processor may put off the target of an indirect branch until a packet of outcomes is full.
static ALWAYS_INLINE bool take_outcomes(struct walk *walk, uint64_t outcomes)
{
    int left = 63 - __builtin_clzll(outcomes);
    while ((left = take_conditionals(walk, outcomes, left)) > 0) {
        uint64_t target = 0;
        bool fits;
        if (is_direct(current(walk)))
            fits = run_on(walk, 0);
        else if (current(walk)->kind == BRANCH_RETURN)
            fits = (outcomes >> --left & 1) && take_return(walk);
        else
            fits = read_packet(walk, &target) == PACKET_TARGET && take_target(walk, target);
        if (!fits)
            return false;
    }
    return true;
}

// A call that was made in another thread, or under other mappings, has the wrong links.
static void resume(struct walk *walk, runtime_address address)
{
    decoding_resume_at(walk->decoding, address);
    walk->at = find_stretch(walk, address);
    for (unsigned i = 1; i <= walk->depth; i++) {
        uint32_t *call = &walk->calls[(walk->top - i) % RETURN_STACK_SIZE];
        struct stretch_key key = walk->stretches->items[*call].key;
        if (key.view != current(walk)->key.view)
            *call = find_stretch(walk, key.start);
    }
}

static bool pause_at(struct walk *walk, runtime_address address)
{
    if (!run_on(walk, address))
        return false;
    decoding_pause_at(walk->decoding, address, BRANCH_INTERRUPT);
    return true;
}

static bool take_packet(struct walk *walk, enum plain_packet packet, uint64_t value)
{
    struct decoding *decoding = walk->decoding;
    if (!decoding->is_running) {
        if (packet == PACKET_ENABLE || packet == PACKET_STATUS)
            resume(walk, value);
        return decoding->is_running;
    }
    switch (packet) {
    case PACKET_TARGET: return run_on(walk, 0) && take_target(walk, value);
    case PACKET_STATUS: return true;
    case PACKET_SOURCE:
        return value && read_packet(walk, &(uint64_t){0}) == PACKET_DISABLE &&
               pause_at(walk, value);
    case PACKET_DISABLE:
        if (!run_on(walk, 0) || current(walk)->kind != BRANCH_SYSTEM_CALL)
            return false;
        decoding_pause_at(decoding, current(walk)->last, BRANCH_SYSTEM_CALL);
        return true;
    default: return false;
    }
}

static bool end_walk(struct walk *walk, size_t index)
{
    struct decoding *decoding = walk->decoding;
    const struct trace_piece *piece = &decoding->trace->pieces.items[index];
    if (!decoding->is_running)
        return true;
    if (!piece->is_continued || !piece[1].first_address)
        return false;
    decoding->time = MAXIMUM(decoding->time, decoding->trace->source.pieces.items[index].limit);
    return pause_at(walk, piece[1].first_address);
}

bool decode_by_shortcut(struct decoding *decoding, stretch_map *stretches,
                        const struct pt_config *config, size_t piece)
{
    if (decoding->trace->pieces.items[piece].ends_in_gap)
        return false;
    struct bytes bytes = {config->begin, config->end - config->begin};
    struct walk walk = {decoding,
                        stretches,
                        {cursor_over(bytes, false), config->cpuid_0x15_ebx, config->cpuid_0x15_eax,
                         config->mtc_freq}};
    for (;;) {
        uint64_t value = 0;
        enum plain_packet packet = read_packet(&walk, &value);
        if (packet == PACKET_END)
            return end_walk(&walk, piece);
        if (packet == PACKET_OUTCOMES && decoding->is_running ? !take_outcomes(&walk, value)
                                                              : !take_packet(&walk, packet, value))
            return false;
    }
}

#endif
