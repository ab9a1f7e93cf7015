// Takes each branch to its visit, and through the stack.
#include "profile/traces/follower_private.h"

static struct visit_key key_of(const struct traced_thread *thread,
                               const struct branch_record *branch)
{
    return (struct visit_key){thread->run_start, branch->from, branch->to,
                              vector_last(&thread->stack.levels)->node,
                              thread->setting << KIND_BITS | branch->kind};
}

static struct visit *find_visit(struct traced_thread *thread, const struct branch_record *branch)
{
    size_t known = thread->visits.count;
    uint32_t id = map_intern(&thread->visits, key_of(thread, branch));
    struct visit *visit = &thread->visits.items[id];
    if (id == known) {
        visit->passage = traced_thread_passage(thread, branch);
        visit->changes_stack = thread->follower->book.passages.items[visit->passage].changes_stack;
    }
    uint32_t *next = thread->visits.items[thread->last_visit].next;
    if (next[0] != id)
        next[next[0] != 0] = id;
    thread->last_visit = id;
    return visit;
}

static void start_at(struct traced_thread *thread, runtime_address address)
{
    bool is_kernel;
    struct place place = traced_thread_resolve(thread, address, &is_kernel);
    thread_stack_start(&thread->stack, passage_book_function(&thread->follower->book, place),
                       is_kernel);
}

static void add_gap(struct traced_thread *thread, enum trace_gap reason, runtime_address address)
{
    struct follower *follower = thread->follower;
    if (follower->settings.items[thread->setting].key.sources.instructions != NO_ID) {
        if (reason != GAP_GOES_ON)
            follower->gaps[reason]++;
        bool is_kernel;
        if (reason == GAP_GOES_ON || reason == GAP_MISSING_CODE)
            map_intern(&follower->missing_images,
                       address ? traced_thread_resolve(thread, address, &is_kernel).image
                               : IMAGE_ID_UNMAPPED);
    }
    follower_settle(thread);
}

// The clock of the timeline never stands still, so that no two calls begin or end together.
static void advance_clock(struct traced_thread *thread, const struct passage *passage,
                          uint64_t time)
{
    struct trace_clock *now = &thread->stack.now;
    now->instructions += passage->instruction_count;
    now->time = time ? MAXIMUM(time, now->time + passage->changes_stack) : now->instructions;
}

static void change_stack(struct traced_thread *thread, const struct transfer *transfer,
                         const struct branch_record *branch)
{
    enum stack_outcome outcome =
        thread_stack_follow(&thread->stack, transfer, branch->from, branch->to);
    thread->was_entered |= outcome == STACK_ENTERED;
    thread->follower->guesses += outcome == STACK_GUESSED;
    if (outcome == STACK_LOST) {
        add_gap(thread, GAP_OTHER_STACK, 0);
        start_at(thread, branch->to);
    }
}

static void follow(struct traced_thread *thread, const struct branch_record *branch)
{
    if (UNLIKELY(!thread->stack.levels.count)) {
        follower_place_samples(thread, branch->time, NO_ID);
        thread->stack.now.time = MAXIMUM(thread->stack.now.time, branch->time);
        thread->last_time = branch->time;
        start_at(thread, branch->from ? branch->from : branch->to);
        if (!branch->from) {
            thread->run_start = branch->to;
            return;
        }
    }
    struct visit *visit = find_visit(thread, branch);
    const struct passage *passage = &thread->follower->book.passages.items[visit->passage];
    visit->count++;
    if (branch->from && passage->instruction_count) {
        visit->calls += thread->was_entered;
        thread->was_entered = false;
    }
    if (UNLIKELY(branch->time > thread->last_time)) {
        visit->time += thread->last_time ? branch->time - thread->last_time : 0;
        visit->ticks++;
        thread->last_time = branch->time;
        if (thread->next_sample < thread->samples.count)
            follower_place_samples(thread, branch->time,
                                   branch->from ? passage->transfer.from_function
                                                : vector_last(&thread->stack.levels)->function);
    }
    advance_clock(thread, passage, branch->time);
    if (passage->changes_stack)
        change_stack(thread, &passage->transfer, branch);
    thread->run_start = branch->to;
}

static ALWAYS_INLINE bool is_visit(const struct visit *visit, struct visit_key key)
{
    return visit->key.from == key.from && visit->key.to == key.to && visit->key.node == key.node &&
           visit->key.start == key.start && visit->key.tag == key.tag;
}

// What `follow` does, for as long as each branch is one that came next before and the clock stands
// still. Gives the first branch that is not.
static const struct branch_record *follow_familiar(struct traced_thread *thread,
                                                   const struct branch_record *branch,
                                                   const struct branch_record *end)
{
    struct visit *visits = thread->visits.items;
    if (!visits || thread->held.from || thread->stack.leave)
        return branch;
    struct visit *last = &visits[thread->last_visit];
    struct visit_key key = {thread->run_start, .node = vector_last(&thread->stack.levels)->node};
    const uint32_t setting = thread->setting << KIND_BITS;
    const uint64_t time = thread->last_time;
    for (; branch < end && branch->time <= time && branch->from && branch->to; branch++) {
        key = (struct visit_key){key.start, branch->from, branch->to, key.node,
                                 setting | branch->kind};
        struct visit *visit = &visits[last->next[0]];
        if (!is_visit(visit, key) && !is_visit(visit = &visits[last->next[1]], key))
            break;
        if (UNLIKELY(branch->kind == BRANCH_INTERRUPT))
            break;
        last = visit;
        visit->count++;
        visit->calls += thread->was_entered;
        thread->was_entered = false;
        key.start = branch->to;
        if (!visit->changes_stack)
            continue;
        change_stack(thread, &thread->follower->book.passages.items[visit->passage].transfer,
                     branch);
        if (UNLIKELY(!thread->visits.count)) { // the stack was lost
            thread->run_start = branch->to;
            return branch + 1;
        }
        key.node = vector_last(&thread->stack.levels)->node;
    }
    thread->last_visit = vector_index(&thread->visits, last);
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

void follower_add_slice(struct follower *follower, const struct trace_slice *slice)
{
    struct traced_thread *thread = follower_thread(follower, slice->tid, slice->cpu);
    struct sample *identity = &thread->identity;
    if (!thread->epoch)
        vector_sort(&thread->samples, compare_samples);
    const struct branch_record *end = slice->branches + slice->count;
    for (const struct branch_record *branch = slice->branches; branch < end;
         branch = follow_familiar(thread, branch + 1, end)) {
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

void follower_finish(struct follower *follower)
{
    vector_each(entry, &follower->threads) {
        if (entry->thread->held.from)
            release_held(entry->thread, NULL);
        follower_place_samples(entry->thread, UINT64_MAX, NO_ID);
        follower_settle(entry->thread);
    }
}
