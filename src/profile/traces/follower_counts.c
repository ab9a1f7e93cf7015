// From what a thread was seen to do, to the rows of a counter.
#include "code/frames/return_address.h"
#include "profile/traces/follower_private.h"

struct settling {
    struct traced_thread *thread;
    struct counter *counter;
    uint32_t *stacks; // for each of the thread's nodes the counter's, or NO_ID
    id_list path;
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
static uint32_t stack_outside(struct settling *settling, struct place place)
{
    struct image *image = image_set_get(settling->thread->follower->book.images, place.image);
    image_load(image);
    return image_starts_threads(image, image_address(image, place.offset))
               ? NO_CALLERS
               : cut_stack(settling->counter);
}

// The callers of `place`, which ran under a node.
static uint32_t stack_of(struct settling *settling, uint32_t node, struct place place)
{
    const struct thread_stack *stack = &settling->thread->stack;
    if (!stack->keeps_nodes)
        return NO_CALLERS;
    if (node == NO_ID)
        return cut_stack(settling->counter);
    for (; settling->stacks[node] == NO_ID && stack->nodes.items[node].parent != NO_ID;
         node = stack->nodes.items[node].parent) {
        struct site_key site =
            settling->counter->stacks.sites.items[stack->nodes.items[node].site].key;
        place = (struct place){site.offset, site.image};
        vector_push(&settling->path, node);
    }
    uint32_t callers =
        settling->stacks[node] == NO_ID ? stack_outside(settling, place) : settling->stacks[node];
    while (settling->path.count) {
        node = settling->path.items[--settling->path.count];
        callers = settling->stacks[node] =
            extend(settling->counter, callers, stack->nodes.items[node].site);
    }
    return callers;
}

static void add_cost(struct counter *counter, struct place place, uint32_t source, uint32_t callers,
                     struct cost cost)
{
    if (source != NO_ID && cost.samples)
        cost_add(&map_entry(&counter->rows, (struct row_key){place.offset, place.image, source,
                                                             place.doubts, callers})
                      ->cost,
                 cost);
}

// The time between two branches goes to the last instruction before the second.
static void count_visit(struct settling *settling, const struct visit *visit)
{
    const struct follower *follower = settling->thread->follower;
    struct counter *counter = settling->counter;
    const struct passage *passage = &follower->book.passages.items[visit->passage];
    struct trace_events sources = follower->settings.items[visit->key.tag >> KIND_BITS].key.sources;
    if (sources.instructions == NO_ID || !visit->key.from)
        return;
    struct place place = {passage->first_offset, passage->key.from_image};
    uint32_t callers = stack_of(settling, visit->key.node, place);
    add_cost(counter, place, sources.calls, callers, (struct cost){visit->calls, visit->calls});
    for (uint32_t i = 0; i < passage->instruction_count; i++) {
        place.offset += i ? follower->book.lengths.items[passage->first_length + i - 1] : 0;
        add_cost(counter, place, sources.instructions, callers,
                 (struct cost){visit->count, visit->count});
    }
    add_cost(counter, place, sources.time, callers, (struct cost){visit->ticks, visit->time});
    if (counter->request->dimensions & BY_BRANCH)
        passage_count_legs(&follower->book, passage, follower->events.instructions,
                           &(struct branch_tally){.count = visit->count}, &counter->branches);
}

void follower_settle(struct traced_thread *thread)
{
    struct settling settling = {thread, thread->follower->counter,
                                allocate_ids(thread->stack.nodes.count)};
    vector_each(visit, &thread->visits)
        count_visit(&settling, visit);
    vector_each(sample, &thread->placed)
        add_cost(settling.counter, sample->place, sample->source,
                 stack_of(&settling, sample->node, sample->place),
                 (struct cost){1, sample->period});
    free(settling.stacks);
    vector_deinit(&settling.path);

    map_deinit(&thread->visits);
    thread_stack_empty(&thread->stack);
    thread->placed.count = thread->last_visit = thread->run_start = 0;
    thread->was_entered = false;
}

// A trace's times are coarse, so the sample's function must confirm the stack.
static uint32_t node_of_sample(struct traced_thread *thread, const struct sample *sample,
                               struct place place, uint32_t function)
{
    struct thread_stack *stack = &thread->stack;
    if (function == NO_ID)
        return NO_ID;
    uint32_t node = vector_last(&stack->levels)->node;
    if (sample->mode == MODE_KERNEL && stack->is_paused && !stack->is_in_kernel)
        return thread_stack_child(stack, node, stack->departure.site);
    uint32_t own = passage_book_function(&thread->follower->book, place);
    if (own == function)
        return node;
    uint32_t depth = thread_stack_find(stack, own);
    return depth == NO_ID ? NO_ID : stack->levels.items[depth].node;
}

void follower_place_samples(struct traced_thread *thread, uint64_t time, uint32_t function)
{
    struct follower *follower = thread->follower;
    struct counter *counter = follower->counter;
    for (; thread->next_sample < thread->samples.count; thread->next_sample++) {
        const struct sample *sample = &thread->samples.items[thread->next_sample];
        if (sample->time > time)
            break;
        const struct cached_thread *known = counter_thread(counter, follower->timeline, sample);
        if (known->source == NO_ID ||
            !filter_takes_times(&counter->request->filter, sample->time, sample->time))
            continue;
        struct place place =
            resolver_place(&counter->resolver, follower->timeline, known->state.space, sample->mode,
                           sample->address, sample->moment);
        vector_push(&thread->placed,
                    (struct placed_sample){place, known->source,
                                           node_of_sample(thread, sample, place, function),
                                           sample->period});
    }
}
