#include "profile/counting/counter_state.h"

#include <assert.h>

static bool any_event(const struct event_list *events, bool (*test)(const struct event *))
{
    vector_each(event, events) {
        if (test(event))
            return true;
    }
    return false;
}

static bool times_waits(const struct event *event)
{
    return event->times_waits;
}

// Copies of stacks come with registers, whether or not anyone wants them.
static bool has_registers_on_request(const struct event *event)
{
    return event->has_registers && (event->is_unwound || !event->has_stack_copies);
}

struct count_request count_request_fit(struct count_request request,
                                       const struct event_list *events)
{
    if ((request.dimensions & BY_CAUSE_IF_ASKED) && any_event(events, has_registers_on_request))
        request.dimensions |= BY_STACK_IF_ANY | BY_REGISTERS | BY_BRANCH | BY_WAITER;
    if ((request.dimensions & BY_STACK_IF_ANY) && any_event(events, event_has_stacks))
        request.dimensions |= BY_STACK;
    if ((request.dimensions & BY_WAITER) && any_event(events, times_waits))
        request.dimensions |= BY_STACK | BY_THREAD | BY_THREAD_NAME;
    if (!(request.dimensions & BY_STACK))
        request.dimensions &= ~BY_SAMPLE;
    for (size_t i = 0; i < COLLECTOR_COUNT; i++) {
        if (collectors[i]->is_recorded && !any_event(events, collectors[i]->is_recorded))
            request.dimensions &= ~collectors[i]->dimension;
    }
    return request;
}

bool count_request_needs_details(const struct count_request *request)
{
    unsigned detailed = BY_STACK;
    for (size_t i = 0; i < COLLECTOR_COUNT; i++)
        detailed |= collectors[i]->is_recorded ? collectors[i]->dimension : 0;
    return request->dimensions & detailed;
}

struct counter *counter_create(const struct count_request *request, const struct event_list *events,
                               struct time_span span, const struct image_set *images)
{
    struct counter *counter = allocate(1, sizeof *counter);
    counter->request = request;
    counter->events = events;
    counter->span = span;
    counter->threads.filter = &request->filter;
    counter->largest_periods = allocate(events->count, sizeof *counter->largest_periods);
    if (request->dimensions & BY_STACK)
        counter->unwinder = unwinder_create(&counter->stacks, &counter->resolver, images);
    for (size_t i = 0; i < COLLECTOR_COUNT; i++) {
        if (request->dimensions & collectors[i]->dimension) {
            counter->collected[i] = allocate(1, collectors[i]->state_size);
            counter->has_collectors = true;
        }
    }
    return counter;
}

void counter_finish(struct counter *counter)
{
    unwinder_destroy(counter->unwinder);
    counter->unwinder = NULL;
    map_deinit(&counter->stacks.later_children);
}

void counter_destroy(struct counter *counter)
{
    if (!counter)
        return;
    unwinder_destroy(counter->unwinder);
    stack_table_deinit(&counter->stacks);
    map_deinit(&counter->rows);
    vector_deinit(&counter->rows_of_samples);
    map_deinit(&counter->sources);
    for (size_t i = 0; i < COLLECTOR_COUNT; i++) {
        if (counter->collected[i])
            collectors[i]->deinit(counter->collected[i]);
        free(counter->collected[i]);
    }
    thread_cache_deinit(&counter->threads);
    free(counter->largest_periods);
    free(counter);
}

static uint32_t source_of(struct counter *counter, const struct cached_thread *thread)
{
    unsigned by = counter->request->dimensions;
    struct source source = {
        .thread_name = by & BY_THREAD_NAME ? thread->state.name : NULL,
        .pid = by & BY_PROCESS ? thread->pid : UNKNOWN_TASK,
        .tid = by & BY_THREAD ? thread->tid : UNKNOWN_TASK,
        .cpu = by & BY_CPU ? thread->cpu : UNKNOWN_CPU,
        .event = thread->event,
        .input = by & BY_INPUT ? thread->timeline->input : 0,
        .interval = thread->interval,
    };
    return map_intern(&counter->sources, source);
}

static ALWAYS_INLINE const struct cached_thread *
find_thread(struct counter *counter, const struct timeline *timeline, const struct sample *sample)
{
    struct cached_thread *thread = thread_cache_find(&counter->threads, timeline, sample);
    if (UNLIKELY(counter->request->dimensions & BY_INTERVAL)) {
        uint32_t interval = interval_at(&counter->request->intervals, sample->time);
        thread->source = interval == thread->interval ? thread->source : NO_ID;
        thread->interval = interval;
    }
    if (UNLIKELY(thread->source == NO_ID && thread->is_taken))
        thread->source = source_of(counter, thread);
    return thread;
}

const struct cached_thread *counter_thread(struct counter *counter, const struct timeline *timeline,
                                           const struct sample *sample)
{
    return find_thread(counter, timeline, sample);
}

void *counter_collected(const struct counter *counter, const struct collector *collector)
{
    for (size_t i = 0; i < COLLECTOR_COUNT; i++) {
        if (collectors[i] == collector)
            return counter->collected[i];
    }
    return NULL;
}

static void collect(struct counter *counter, const struct located_sample *samples, size_t count)
{
    struct sample_batch batch = {
        .samples = samples, .count = count, .resolver = &counter->resolver, .span = counter->span};
    for (size_t i = 0; i < COLLECTOR_COUNT; i++) {
        if (counter->collected[i])
            collectors[i]->add(counter->collected[i], &batch);
    }
}

static ALWAYS_INLINE uint32_t callers_of(struct counter *counter,
                                         const struct located_sample *located,
                                         const struct expected_chain *expected)
{
    const struct sample_details *details = located->sample->details;
    if (!UNLIKELY(counter->events->items[located->sample->event].lacks_some_stacks) ||
        details->call_chain.size || details->has_stack_copy || details->branches_are_calls)
        return unwinder_callers(counter->unwinder, located, expected);
    uint32_t cut = stack_table_site(&counter->stacks, site_of_cut(CUT_NOT_RECORDED));
    return stack_table_call(&counter->stacks, NO_CALLERS, cut);
}

void counter_add(struct counter *counter, const struct timeline *timeline,
                 const struct sample *samples, size_t count)
{
    struct row_key keys[MAX_SAMPLE_BATCH];
    uint64_t periods[MAX_SAMPLE_BATCH];
    struct located_sample located[MAX_SAMPLE_BATCH];
    struct expected_chain expected[MAX_SAMPLE_BATCH];
    const bool keeps_located = counter->unwinder || counter->has_collectors;
    assert(count <= MAX_SAMPLE_BATCH);
    size_t taken = 0;
    for (const struct sample *sample = samples; sample < samples + count; sample++) {
        const struct cached_thread *thread = find_thread(counter, timeline, sample);
        if (thread->source == NO_ID ||
            !filter_takes_times(&counter->request->filter, sample->time, sample->time))
            continue;
        struct place place = resolver_place(&counter->resolver, timeline, thread->state.space,
                                            sample->mode, sample->address, sample->moment);
        keys[taken] = (struct row_key){.offset = place.offset,
                                       .image = place.image,
                                       .source = thread->source,
                                       .doubts = place.doubts};
        if (keeps_located) {
            located[taken] = (struct located_sample){.sample = sample,
                                                     .timeline = timeline,
                                                     .space = thread->state.space,
                                                     .place = place};
            if (counter->unwinder)
                unwinder_expect(counter->unwinder, &located[taken], &expected[taken]);
        }
        periods[taken++] = sample->period;
        if (UNLIKELY(sample->period > counter->largest_periods[sample->event]))
            counter->largest_periods[sample->event] = sample->period;
    }

    for (size_t i = 0; counter->unwinder && i < taken; i++)
        keys[i].callers = callers_of(counter, &located[i], &expected[i]);
    collect(counter, located, taken);
    uint32_t rows[MAX_SAMPLE_BATCH];
    map_intern_all(&counter->rows, keys, taken, rows);
    for (size_t i = 0; i < taken; i++)
        cost_add(&counter->rows.items[rows[i]].cost, (struct cost){1, periods[i]});
    for (size_t i = 0; (counter->request->dimensions & BY_SAMPLE) && i < taken; i++)
        vector_push(&counter->rows_of_samples, rows[i]);
}

id_list counter_take_rows(struct counter *counter)
{
    id_list *rows = &counter->rows_of_samples;
    if (!rows->count)
        return (id_list){0};
    id_list exact = {.items = reallocate(NULL, rows->count, sizeof *rows->items),
                     .count = 0,
                     .capacity = rows->count};
    vector_each(row, rows)
        exact.items[exact.count++] = *row;
    rows->count = 0;
    return exact;
}

uint32_t counter_first_tally(const struct counter *counter)
{
    return counter->first_tally;
}
