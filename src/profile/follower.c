#include "profile/follower_private.h"

struct follower *follower_create(struct counter *counter, const struct timeline *timeline,
                                 const struct image_set *images, struct trace_events events)
{
    struct follower *follower = allocate(1, sizeof *follower);
    *follower = (struct follower){counter, timeline, events, {images, &counter->stacks}};
    return follower;
}

void follower_destroy(struct follower *follower)
{
    vector_each(entry, &follower->threads) {
        thread_stack_deinit(&entry->thread->stack);
        map_deinit(&entry->thread->visits);
        vector_deinit(&entry->thread->samples);
        vector_deinit(&entry->thread->placed);
        free(entry->thread);
    }
    map_deinit(&follower->threads);
    map_deinit(&follower->settings);
    map_deinit(&follower->missing_images);
    passage_book_deinit(&follower->book);
    free(follower);
}

static void tell_call(struct thread_stack *stack, const struct stack_level *level,
                      bool has_returned)
{
    const struct traced_thread *thread = (struct traced_thread *)stack;
    const struct follower *follower = thread->follower;
    const struct traced_function *function = &follower->book.functions.items[level->function];
    struct call_observer *observer = follower->counter->request->observer;
    if (follower->settings.items[thread->setting].key.sources.calls != NO_ID)
        observer->take(observer,
                       &(struct traced_call){
                           thread->identity.pid, thread->identity.tid, thread->state.name,
                           function->raw_name,
                           image_set_origin(follower->book.images, function->key.image)->path,
                           level->since.time, stack->now.time,
                           stack->now.instructions - level->since.instructions, has_returned});
}

static struct traced_thread *find_thread(struct follower *follower, int32_t tid, int32_t cpu)
{
    bool is_per_cpu = tid == 0 || tid == UNKNOWN_TASK;
    __auto_type entry = map_entry(&follower->threads, is_per_cpu ? INT64_MIN + (uint32_t)cpu : tid);
    if (!entry->thread) {
        const struct count_request *request = follower->counter->request;
        entry->thread = allocate(1, sizeof *entry->thread);
        entry->thread->follower = follower;
        entry->thread->stack.keeps_nodes = request->dimensions & BY_STACK;
        entry->thread->stack.leave = request->observer ? tell_call : NULL;
    }
    return entry->thread;
}

void follower_add_sample(struct follower *follower, const struct sample *sample)
{
    struct traced_thread *thread = find_thread(follower, sample->tid, sample->cpu);
    vector_push(&thread->samples, *sample)->details = NULL;
}

static uint32_t source_of(struct traced_thread *thread, uint32_t event)
{
    struct follower *follower = thread->follower;
    struct sample sample = thread->identity;
    sample.event = event;
    if (event == NO_ID ||
        !filter_takes_times(&follower->counter->request->filter, sample.time, sample.time))
        return NO_ID;
    return counter_thread(follower->counter, follower->timeline, &sample)->source;
}

// Another address space means an exec, or a new thread with an old id.
static void refresh(struct traced_thread *thread)
{
    struct follower *follower = thread->follower;
    struct sample *identity = &thread->identity;
    identity->event = follower->events.instructions;
    struct thread_state state =
        counter_thread(follower->counter, follower->timeline, identity)->state;
    if (state.space != thread->state.space)
        follower_settle(thread);
    if (identity->moment > thread->valid_until || state.space != thread->state.space ||
        !thread->epoch) {
        thread->epoch++;
        thread->valid_until = state.last_moment;
    }
    thread->state = state;

    const struct sample_filter *filter = &follower->counter->request->filter;
    if (filter->has_time_range && identity->time <= filter->last_time &&
        identity->time == identity->moment)
        thread->valid_until = MINIMUM(thread->valid_until, identity->time < filter->first_time
                                                               ? filter->first_time - 1
                                                               : filter->last_time);
    struct trace_events events = follower->events;
    thread->setting = map_intern(
        &follower->settings,
        (struct setting_key){thread->epoch,
                             {source_of(thread, events.instructions),
                              source_of(thread, events.calls), source_of(thread, events.time)}});
}

// Kernels lie in the upper half of the addresses, also where no mapping says so.
static struct place resolve(struct traced_thread *thread, runtime_address address, bool *is_kernel)
{
    struct follower *follower = thread->follower;
    *is_kernel = (int64_t)address < 0;
    if (!address)
        return (struct place){0, NO_ID};
    const struct resolved_range *range =
        resolver_range(&follower->counter->resolver,
                       *is_kernel ? &follower->timeline->kernel : thread->state.space, address,
                       thread->identity.moment);
    thread->valid_until = MINIMUM(thread->valid_until, range->validity.last_moment);
    return (struct place){address - range->bias, range->image};
}

static uint32_t find_passage(struct traced_thread *thread, const struct branch_record *branch)
{
    bool is_from_kernel, is_to_kernel;
    struct place start = resolve(thread, branch->from ? thread->run_start : 0, &is_from_kernel);
    struct place from = resolve(thread, branch->from, &is_from_kernel);
    struct place to = resolve(thread, branch->to, &is_to_kernel);
    struct leg_key key = {from.offset,
                          to.offset,
                          from.image,
                          to.image,
                          branch->from ? run_length_between(start, from) : NO_RUN,
                          .kind = branch->kind};
    return passage_book_find(&thread->follower->book, key, is_from_kernel, is_to_kernel, start);
}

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
        visit->passage = find_passage(thread, branch);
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
    struct place place = resolve(thread, address, &is_kernel);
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
                       address ? resolve(thread, address, &is_kernel).image : IMAGE_ID_UNMAPPED);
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
    struct traced_thread *thread = find_thread(follower, slice->tid, slice->cpu);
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
            refresh(thread);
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
