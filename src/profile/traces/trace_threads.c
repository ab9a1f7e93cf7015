// The threads of a trace: who each is at a moment, and what its addresses mean then.
#include "profile/traces/trace_counter_private.h"

struct trace_counter *trace_counter_create(struct counter *counter, const struct timeline *timeline,
                                           const struct image_set *images,
                                           struct trace_events events)
{
    struct trace_counter *tracer = allocate(1, sizeof *tracer);
    *tracer = (struct trace_counter){.counter = counter,
                                     .timeline = timeline,
                                     .events = events,
                                     .cache = {images, &counter->stacks}};
    return tracer;
}

void trace_counter_destroy(struct trace_counter *tracer)
{
    vector_each(entry, &tracer->threads) {
        thread_stack_deinit(&entry->thread->stack);
        map_deinit(&entry->thread->tallies);
        vector_deinit(&entry->thread->samples);
        vector_deinit(&entry->thread->attached);
        free(entry->thread);
    }
    map_deinit(&tracer->threads);
    map_deinit(&tracer->attributions);
    map_deinit(&tracer->missing_images);
    run_cache_deinit(&tracer->cache);
    free(tracer);
}

static void tell_call(struct thread_stack *stack, const struct stack_level *level,
                      bool has_returned)
{
    const struct traced_thread *thread = (struct traced_thread *)stack;
    const struct trace_counter *tracer = thread->tracer;
    const struct traced_function *function = &tracer->cache.functions.items[level->function];
    struct call_observer *observer = tracer->counter->request->observer;
    if (tracer->attributions.items[thread->attribution].key.sources.calls != NO_ID)
        observer->take(
            observer, &(struct traced_call){
                          .pid = thread->identity.pid,
                          .tid = thread->identity.tid,
                          .thread_name = thread->state.name,
                          .raw_name = function->raw_name,
                          .path = image_set_origin(tracer->cache.images, function->key.image)->path,
                          .start = level->since.time,
                          .end = stack->now.time,
                          .instructions = stack->now.instructions - level->since.instructions,
                          .has_returned = has_returned});
}

struct traced_thread *trace_counter_thread(struct trace_counter *tracer, int32_t tid, int32_t cpu)
{
    bool is_per_cpu = tid == 0 || tid == UNKNOWN_TASK;
    __auto_type entry = map_entry(&tracer->threads, is_per_cpu ? INT64_MIN + (uint32_t)cpu : tid);
    if (!entry->thread) {
        const struct count_request *request = tracer->counter->request;
        entry->thread = allocate(1, sizeof *entry->thread);
        entry->thread->tracer = tracer;
        entry->thread->stack.keeps_nodes = request->dimensions & BY_STACK;
        entry->thread->stack.leave = request->observer ? tell_call : NULL;
    }
    return entry->thread;
}

void trace_counter_add_sample(struct trace_counter *tracer, const struct sample *sample)
{
    struct traced_thread *thread = trace_counter_thread(tracer, sample->tid, sample->cpu);
    vector_push(&thread->samples, *sample)->details = NULL;
}

static uint32_t source_of(struct traced_thread *thread, uint32_t event)
{
    struct trace_counter *tracer = thread->tracer;
    struct sample sample = thread->identity;
    sample.event = event;
    if (event == NO_ID ||
        !filter_takes_times(&tracer->counter->request->filter, sample.time, sample.time))
        return NO_ID;
    return counter_thread(tracer->counter, tracer->timeline, &sample)->source;
}

// Another address space means an exec, or a new thread with an old id.
void traced_thread_refresh(struct traced_thread *thread)
{
    struct trace_counter *tracer = thread->tracer;
    struct sample *identity = &thread->identity;
    identity->event = tracer->events.instructions;
    struct thread_state state = counter_thread(tracer->counter, tracer->timeline, identity)->state;
    if (state.space != thread->state.space)
        traced_thread_flush(thread);
    if (identity->moment > thread->valid_until || state.space != thread->state.space ||
        !thread->epoch) {
        thread->epoch++;
        thread->valid_until = state.last_moment;
    }
    thread->state = state;

    const struct sample_filter *filter = &tracer->counter->request->filter;
    if (filter->has_time_range && identity->time <= filter->last_time &&
        identity->time == identity->moment)
        thread->valid_until = MINIMUM(thread->valid_until, identity->time < filter->first_time
                                                               ? filter->first_time - 1
                                                               : filter->last_time);
    struct trace_events events = tracer->events;
    thread->attribution =
        map_intern(&tracer->attributions,
                   (struct attribution_key){thread->epoch,
                                            {.instructions = source_of(thread, events.instructions),
                                             .calls = source_of(thread, events.calls),
                                             .time = source_of(thread, events.time)}});
}

// Kernels lie in the upper half of the addresses, also where no mapping says so.
struct place traced_thread_resolve(struct traced_thread *thread, runtime_address address,
                                   bool *is_kernel)
{
    struct trace_counter *tracer = thread->tracer;
    *is_kernel = (int64_t)address < 0;
    if (!address)
        return (struct place){0, NO_ID};
    const struct resolved_range *range = resolver_range(
        &tracer->counter->resolver, *is_kernel ? &tracer->timeline->kernel : thread->state.space,
        address, thread->identity.moment);
    thread->valid_until = MINIMUM(thread->valid_until, range->validity.last_moment);
    return (struct place){address - range->bias, range->image};
}

uint32_t traced_thread_run(struct traced_thread *thread, const struct branch_record *branch)
{
    bool is_from_kernel, is_to_kernel;
    struct place start =
        traced_thread_resolve(thread, branch->from ? thread->run_start : 0, &is_from_kernel);
    struct place from = traced_thread_resolve(thread, branch->from, &is_from_kernel);
    struct place to = traced_thread_resolve(thread, branch->to, &is_to_kernel);
    struct run_key key = {.from = from.offset,
                          .to = to.offset,
                          .from_image = from.image,
                          .to_image = to.image,
                          .run_length = branch->from ? run_length_between(start, from) : NO_RUN,
                          .kind = branch->kind};
    return run_cache_find(&thread->tracer->cache, key, is_from_kernel, is_to_kernel, start);
}
