// Counts the run that each branch ends, and applies the branch to the stack.
#include "profile/traces/trace_counter_private.h"

static struct run_tally_key key_of(const struct traced_thread *thread,
                                   const struct branch_record *branch)
{
    return (struct run_tally_key){.start = thread->run_start,
                                  .from = branch->from,
                                  .to = branch->to,
                                  .node = vector_last(&thread->stack.levels)->node,
                                  .tag = thread->attribution << KIND_BITS | branch->kind};
}

static struct run_tally *find_tally(struct traced_thread *thread,
                                    const struct branch_record *branch)
{
    size_t known = thread->tallies.count;
    uint32_t id = map_intern(&thread->tallies, key_of(thread, branch));
    struct run_tally *tally = &thread->tallies.items[id];
    if (id == known) {
        tally->run = traced_thread_run(thread, branch);
        tally->changes_stack = thread->tracer->cache.runs.items[tally->run].changes_stack;
    }
    uint32_t *next = thread->tallies.items[thread->last_tally].next;
    if (next[0] != id)
        next[next[0] != 0] = id;
    thread->last_tally = id;
    return tally;
}

static void start_at(struct traced_thread *thread, runtime_address address)
{
    bool is_kernel;
    struct place place = traced_thread_resolve(thread, address, &is_kernel);
    thread_stack_start(&thread->stack, run_cache_function(&thread->tracer->cache, place),
                       is_kernel);
}

static void add_gap(struct traced_thread *thread, enum trace_gap reason, runtime_address address)
{
    struct trace_counter *tracer = thread->tracer;
    if (tracer->attributions.items[thread->attribution].key.sources.instructions != NO_ID) {
        if (reason != GAP_GOES_ON)
            tracer->gaps[reason]++;
        bool is_kernel;
        if (reason == GAP_GOES_ON || reason == GAP_MISSING_CODE)
            map_intern(&tracer->missing_images,
                       address ? traced_thread_resolve(thread, address, &is_kernel).image
                               : IMAGE_ID_UNMAPPED);
    }
    traced_thread_flush(thread);
}

// The clock of the timeline never stands still, so that no two calls begin or end together.
static void advance_clock(struct traced_thread *thread, const struct decoded_run *run,
                          uint64_t time)
{
    struct trace_clock *now = &thread->stack.now;
    now->instructions += run->instruction_count;
    now->time = time ? MAXIMUM(time, now->time + run->changes_stack) : now->instructions;
}

static void change_stack(struct traced_thread *thread, const struct transfer *transfer,
                         const struct branch_record *branch)
{
    enum stack_outcome outcome =
        thread_stack_follow(&thread->stack, transfer, branch->from, branch->to);
    thread->was_entered |= outcome == STACK_ENTERED;
    thread->tracer->guesses += outcome == STACK_GUESSED;
    if (outcome == STACK_LOST) {
        add_gap(thread, GAP_OTHER_STACK, 0);
        start_at(thread, branch->to);
    }
}

static void follow(struct traced_thread *thread, const struct branch_record *branch)
{
    if (UNLIKELY(!thread->stack.levels.count)) {
        traced_thread_attach_samples(thread, branch->time, NO_ID);
        thread->stack.now.time = MAXIMUM(thread->stack.now.time, branch->time);
        thread->last_time = branch->time;
        start_at(thread, branch->from ? branch->from : branch->to);
        if (!branch->from) {
            thread->run_start = branch->to;
            return;
        }
    }
    struct run_tally *tally = find_tally(thread, branch);
    const struct decoded_run *run = &thread->tracer->cache.runs.items[tally->run];
    tally->count++;
    if (branch->from && run->instruction_count) {
        tally->calls += thread->was_entered;
        thread->was_entered = false;
    }
    if (UNLIKELY(branch->time > thread->last_time)) {
        tally->time += thread->last_time ? branch->time - thread->last_time : 0;
        tally->ticks++;
        thread->last_time = branch->time;
        if (thread->next_sample < thread->samples.count)
            traced_thread_attach_samples(thread, branch->time,
                                         branch->from
                                             ? run->transfer.from_function
                                             : vector_last(&thread->stack.levels)->function);
    }
    advance_clock(thread, run, branch->time);
    if (run->changes_stack)
        change_stack(thread, &run->transfer, branch);
    thread->run_start = branch->to;
}

static ALWAYS_INLINE bool has_key(const struct run_tally *tally, struct run_tally_key key)
{
    return tally->key.from == key.from && tally->key.to == key.to && tally->key.node == key.node &&
           tally->key.start == key.start && tally->key.tag == key.tag;
}

// What `follow` does, for as long as each branch is one that has followed the last before, and the
// clock stands still. Gives the first branch that is not.
static const struct branch_record *follow_predicted(struct traced_thread *thread,
                                                    const struct branch_record *branch,
                                                    const struct branch_record *end)
{
    struct run_tally *tallies = thread->tallies.items;
    if (!tallies || thread->held.from || thread->stack.leave)
        return branch;
    struct run_tally *last = &tallies[thread->last_tally];
    struct run_tally_key key = {thread->run_start,
                                .node = vector_last(&thread->stack.levels)->node};
    const uint32_t attribution = thread->attribution << KIND_BITS;
    const uint64_t time = thread->last_time;
    for (; branch < end && branch->time <= time && branch->from && branch->to; branch++) {
        key = (struct run_tally_key){.start = key.start,
                                     .from = branch->from,
                                     .to = branch->to,
                                     .node = key.node,
                                     .tag = attribution | branch->kind};
        struct run_tally *tally = &tallies[last->next[0]];
        if (!has_key(tally, key) && !has_key(tally = &tallies[last->next[1]], key))
            break;
        if (UNLIKELY(branch->kind == BRANCH_INTERRUPT))
            break;
        last = tally;
        tally->count++;
        tally->calls += thread->was_entered;
        thread->was_entered = false;
        key.start = branch->to;
        if (!tally->changes_stack)
            continue;
        change_stack(thread, &thread->tracer->cache.runs.items[tally->run].transfer, branch);
        if (UNLIKELY(!thread->tallies.count)) { // the stack was lost
            thread->run_start = branch->to;
            return branch + 1;
        }
        key.node = vector_last(&thread->stack.levels)->node;
    }
    thread->last_tally = vector_index(&thread->tallies, last);
    thread->run_start = key.start;
    return branch;
}

// A pause of no known kind was an interrupt if the same instruction is the first to run after it.
static void release_held(struct traced_thread *thread, const struct branch_record *next)
{
    struct branch_record held = thread->held;
    thread->held.from = 0;
    if (next && !next->from && next->to == held.from)
        held.kind = BRANCH_INTERRUPT;
    follow(thread, &held);
}

static int compare_samples(const void *first, const void *second)
{
    const struct sample *a = first, *b = second;
    return COMPARE(a->time, b->time);
}

void trace_counter_add_slice(struct trace_counter *tracer, const struct trace_slice *slice)
{
    struct traced_thread *thread = trace_counter_thread(tracer, slice->tid, slice->cpu);
    struct sample *identity = &thread->identity;
    if (!thread->epoch)
        vector_sort(&thread->samples, compare_samples);
    const struct branch_record *end = slice->branches + slice->count;
    for (const struct branch_record *branch = slice->branches; branch < end;
         branch = follow_predicted(thread, branch + 1, end)) {
        if (UNLIKELY(thread->held.from))
            release_held(thread, branch);
        identity->moment = slice->moment ? slice->moment : MAXIMUM(branch->time, identity->moment);
        if (UNLIKELY(branch == slice->branches || identity->moment > thread->valid_until)) {
            *identity = (struct sample){.time = slice->moment ? branch->time : identity->moment,
                                        .moment = identity->moment,
                                        .pid = slice->pid,
                                        .tid = slice->tid,
                                        .cpu = slice->cpu};
            traced_thread_refresh(thread);
        }
        if (UNLIKELY(branch->kind == BRANCH_GAP))
            add_gap(thread, branch->from, branch->to);
        else if (UNLIKELY(!branch->to && (branch->kind == BRANCH_UNKNOWN || !branch->from)))
            thread->held = *branch;
        else
            follow(thread, branch);
    }
}

void trace_counter_finish(struct trace_counter *tracer)
{
    vector_each(entry, &tracer->threads) {
        if (entry->thread->held.from)
            release_held(entry->thread, NULL);
        traced_thread_attach_samples(entry->thread, UINT64_MAX, NO_ID);
        traced_thread_flush(entry->thread);
    }
}
