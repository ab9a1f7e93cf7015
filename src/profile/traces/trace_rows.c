// From what a thread was seen to do, to the rows of a counter.
#include "code/frames/return_address.h"
#include "profile/traces/trace_counter_private.h"

struct flushing {
    struct traced_thread *thread;
    struct counter *counter;
    uint32_t *stacks; // for each of the thread's nodes the counter's, or NO_ID
    id_list path;
    run_map *runs; // NULL unless branches are counted
};

static uint32_t extend(struct counter *counter, uint32_t stack, uint32_t site)
{
    return stack_table_node(&counter->stacks, (struct site_node){stack, site});
}

static uint32_t cut_stack(struct counter *counter)
{
    return extend(counter, NO_CALLERS,
                  stack_table_site(&counter->stacks, site_of_cut(CUT_IN_TRACE)));
}

// What lies outside the outermost code that was seen.
static uint32_t stack_outside(struct flushing *flushing, struct place place)
{
    struct image *image = image_set_get(flushing->thread->tracer->cache.images, place.image);
    image_load(image);
    return image_starts_threads(image, image_address(image, place.offset))
               ? NO_CALLERS
               : cut_stack(flushing->counter);
}

// The callers of `place`, which ran under a node.
static uint32_t stack_of(struct flushing *flushing, uint32_t node, struct place place)
{
    const struct thread_stack *stack = &flushing->thread->stack;
    if (!stack->keeps_nodes)
        return NO_CALLERS;
    if (node == NO_ID)
        return cut_stack(flushing->counter);
    for (; flushing->stacks[node] == NO_ID && stack->nodes.items[node].parent != NO_ID;
         node = stack->nodes.items[node].parent) {
        struct site_key site =
            flushing->counter->stacks.sites.items[stack->nodes.items[node].site].key;
        place = (struct place){site.offset, site.image};
        vector_push(&flushing->path, node);
    }
    uint32_t callers =
        flushing->stacks[node] == NO_ID ? stack_outside(flushing, place) : flushing->stacks[node];
    while (flushing->path.count) {
        node = flushing->path.items[--flushing->path.count];
        callers = flushing->stacks[node] =
            extend(flushing->counter, callers, stack->nodes.items[node].site);
    }
    return callers;
}

static void add_cost(struct counter *counter, struct place place, uint32_t source, uint32_t callers,
                     struct cost cost)
{
    if (source != NO_ID && cost.samples)
        cost_add(&map_entry(&counter->rows, (struct row_key){.offset = place.offset,
                                                             .image = place.image,
                                                             .source = source,
                                                             .doubts = place.doubts,
                                                             .callers = callers})
                      ->cost,
                 cost);
}

// The time between two branches goes to the last instruction before the second.
static void count_run(struct flushing *flushing, const struct run_tally *tally)
{
    const struct trace_counter *tracer = flushing->thread->tracer;
    struct counter *counter = flushing->counter;
    const struct decoded_run *run = &tracer->cache.runs.items[tally->run];
    struct trace_events sources =
        tracer->attributions.items[tally->key.tag >> KIND_BITS].key.sources;
    if (sources.instructions == NO_ID || !tally->key.from)
        return;
    struct place place = {run->first_offset, run->key.from_image};
    uint32_t callers = stack_of(flushing, tally->key.node, place);
    add_cost(counter, place, sources.calls, callers, (struct cost){tally->calls, tally->calls});
    for (uint32_t i = 0; i < run->instruction_count; i++) {
        place.offset += i ? tracer->cache.lengths.items[run->first_length + i - 1] : 0;
        add_cost(counter, place, sources.instructions, callers,
                 (struct cost){tally->count, tally->count});
    }
    add_cost(counter, place, sources.time, callers, (struct cost){tally->ticks, tally->time});
    if (flushing->runs)
        decoded_run_count(&tracer->cache, run, tracer->events.instructions,
                          &(struct branch_tally){.count = tally->count}, flushing->runs);
}

void traced_thread_flush(struct traced_thread *thread)
{
    struct flushing flushing = {.thread = thread,
                                .counter = thread->tracer->counter,
                                .stacks = allocate_ids(thread->stack.nodes.count),
                                .runs =
                                    counter_collected(thread->tracer->counter, &branch_collector)};
    vector_each(tally, &thread->tallies)
        count_run(&flushing, tally);
    vector_each(sample, &thread->attached)
        add_cost(flushing.counter, sample->place, sample->source,
                 stack_of(&flushing, sample->node, sample->place),
                 (struct cost){1, sample->period});
    free(flushing.stacks);
    vector_deinit(&flushing.path);

    map_deinit(&thread->tallies);
    thread_stack_empty(&thread->stack);
    thread->attached.count = thread->last_tally = thread->run_start = 0;
    thread->was_entered = false;
}

// A trace's times are coarse, so the sample's function must confirm the stack. If the trace has
// main;f;g at the sample's time:
//
//     a sample in g   has the callers main;f
//     a sample in f   has the caller main
//     a sample in h   has no known callers
static uint32_t node_of_sample(struct traced_thread *thread, const struct sample *sample,
                               struct place place, uint32_t function)
{
    struct thread_stack *stack = &thread->stack;
    if (function == NO_ID)
        return NO_ID;
    uint32_t node = vector_last(&stack->levels)->node;
    if (sample->mode == MODE_KERNEL && stack->is_paused && !stack->is_in_kernel)
        return thread_stack_child(stack, node, stack->departure.site);
    uint32_t own = run_cache_function(&thread->tracer->cache, place);
    if (own == function)
        return node;
    uint32_t depth = thread_stack_find(stack, own);
    return depth == NO_ID ? NO_ID : stack->levels.items[depth].node;
}

void traced_thread_attach_samples(struct traced_thread *thread, uint64_t time, uint32_t function)
{
    struct trace_counter *tracer = thread->tracer;
    struct counter *counter = tracer->counter;
    for (; thread->next_sample < thread->samples.count; thread->next_sample++) {
        const struct sample *sample = &thread->samples.items[thread->next_sample];
        if (sample->time > time)
            break;
        const struct cached_thread *known = counter_thread(counter, tracer->timeline, sample);
        if (known->source == NO_ID ||
            !filter_takes_times(&counter->request->filter, sample->time, sample->time))
            continue;
        struct place place =
            resolver_place(&counter->resolver, tracer->timeline, known->state.space, sample->mode,
                           sample->address, sample->moment);
        vector_push(&thread->attached, (struct attached_sample){
                                           .place = place,
                                           .source = known->source,
                                           .node = node_of_sample(thread, sample, place, function),
                                           .period = sample->period});
    }
}
