// The threads of a trace: who each is at a moment, and what its addresses mean then.
#include "profile/traces/follower_private.h"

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

struct traced_thread *follower_thread(struct follower *follower, int32_t tid, int32_t cpu)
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
    struct traced_thread *thread = follower_thread(follower, sample->tid, sample->cpu);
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
void traced_thread_refresh(struct traced_thread *thread)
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
struct place traced_thread_resolve(struct traced_thread *thread, runtime_address address,
                                   bool *is_kernel)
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

uint32_t traced_thread_passage(struct traced_thread *thread, const struct branch_record *branch)
{
    bool is_from_kernel, is_to_kernel;
    struct place start =
        traced_thread_resolve(thread, branch->from ? thread->run_start : 0, &is_from_kernel);
    struct place from = traced_thread_resolve(thread, branch->from, &is_from_kernel);
    struct place to = traced_thread_resolve(thread, branch->to, &is_to_kernel);
    struct leg_key key = {from.offset,
                          to.offset,
                          from.image,
                          to.image,
                          branch->from ? run_length_between(start, from) : NO_RUN,
                          .kind = branch->kind};
    return passage_book_find(&thread->follower->book, key, is_from_kernel, is_to_kernel, start);
}
