// The first pass: adds the events, and turns the threads' waits into chunks of samples.
#include "base/clock.h"
#include "base/text.h"
#include "ingest/perf/idle_pools.h"
#include "ingest/perf/short_waits.h"
#include "ingest/perf/waits_private.h"

// Long waits are cut up, as if they had been sampled. A choice of times then takes its part of
// them, and a comparison can tell from the number of samples how well they are known.
enum {
    SHORTEST_PIECE = MILLISECOND,
    MOST_UNSAMPLED_PIECES = 100, // of one thread
    MOST_PIECES = 30000          // beyond one for each wait
};

static bool has_summed_waits(const struct perf_header *header)
{
    vector_each(event, &header->events) {
        if (event->attribute.is_off_cpu)
            return true;
    }
    return false;
}

// With `perf record -C`, a thread that has moved to another CPU would seem to wait.
static bool switches_are_whole(const struct perf_reader *reader)
{
    const struct perf_header *header = &reader->header;
    struct cursor counts = cursor_over(header->features[FEATURE_CPU_COUNTS], header->swapped);
    cursor_u32(&counts); // all CPUs, and then those that were online
    uint32_t online = cursor_u32(&counts);
    vector_each(own, &reader->trace_records) {
        if (own->record.type != RECORD_SWITCH && own->record.type != RECORD_SWITCH_CPU_WIDE)
            continue;
        // An event has an id for each CPU.
        return own->record.type == RECORD_SWITCH ||
               header->ids.count >= (size_t)online * header->events.count;
    }
    return false;
}

// A trace has switch records too, to tell whose it is.
static bool has_switches(const struct input *input)
{
    const struct perf_reader *reader = input->reader;
    if (input->trace || !reader->has_times)
        return false;
    return input->carried.timings.count || switches_are_whole(reader);
}

// Of the events that can stand for running time, a clock is best. NULL if there is none.
static const struct event *choose_timer(const struct perf_reader *reader,
                                        const struct event_list *events)
{
    const struct event *timer = NULL;
    vector_each(id, &reader->event_ids) {
        const struct event *event = &events->items[*id];
        if (event_is_clock(event))
            return event;
        if (!timer && text_equals(event->bare_name, "cycles"))
            timer = event;
    }
    return timer;
}

// At a frequency the kernel takes that many samples in each second of running. The first of each
// thread come sooner and have small periods, so the rate is worked out over all of them.
static double nanoseconds_per_cycle(const struct input *input, size_t event)
{
    const struct perf_header *header = &((const struct perf_reader *)input->reader)->header;
    const struct perf_attribute *attribute = &header->events.items[event].attribute;
    double count = 0, cycles = 0;
    vector_each(chunk, &input->chunks) {
        struct cursor stream = cursor_over(chunk->bytes, header->swapped);
        for (struct perf_record record; perf_record_next(&stream, &record);) {
            if (record.type != RECORD_SAMPLE || perf_event_of_sample(header, &record) != event)
                continue;
            struct sample sample;
            perf_parse_sample(attribute, &record, &sample);
            count++;
            cycles += (double)sample.period;
        }
    }
    return attribute->is_frequency && attribute->period && cycles > 0
               ? count * SECOND / (double)attribute->period / cycles
               : 0;
}

// Gives the rate of the first timer, and marks all of them: a hybrid processor has several.
static double find_shares(const struct input *input, const struct event_list *events,
                          bool *is_timer)
{
    const struct perf_reader *reader = input->reader;
    const struct event *timer = choose_timer(reader, events);
    double first_rate = 0;
    while (reader->waits->shares.count < events->count)
        vector_push(&reader->waits->shares, (struct wall_share){0});
    for (size_t i = 0; i < reader->header.events.count; i++) {
        const struct event *event = &events->items[reader->event_ids.items[i]];
        struct wall_share *share = &reader->waits->shares.items[reader->event_ids.items[i]];
        share->are_waits = reader->header.events.items[i].attribute.is_off_cpu;
        is_timer[i] = timer && (event == timer ||
                                (event->family == timer->family && event->name != timer->name));
        if (is_timer[i])
            share->nanoseconds_per_period =
                event_is_clock(event) ? 1 : nanoseconds_per_cycle(input, i);
        if (first_rate == 0)
            first_rate = share->nanoseconds_per_period;
    }
    return first_rate;
}

static uint32_t add_event(const struct input *input, struct catalog *catalog, const char *name)
{
    struct event event = {
        .name = name, .times_waits = true, .has_call_chains = true, .last_input = input->number};
    vector_each(id, &((const struct perf_reader *)input->reader)->event_ids) {
        const struct event *recorded = &catalog->events.items[*id];
        event.has_stack_copies |= recorded->has_stack_copies;
        event.is_unwound |= recorded->is_unwound;
        event.has_frame_pointers_too |= recorded->has_frame_pointers_too;
    }
    return event_list_add(&catalog->events, event, &catalog->strings);
}

// All inputs share one image.
static uint32_t image_of_leaves(const struct input *input, struct catalog *catalog)
{
    const char *path = string_pool_add_string(&catalog->strings, WAITS_IMAGE);
    for (uint32_t id = 0; input->number > 0 && id < catalog->images.images.count; id++) {
        const struct image_origin *origin = image_set_origin(&catalog->images, id);
        if (origin->path == path && origin->symbol_count == WAIT_LEAVES)
            return id;
    }
    struct symbol *symbols = arena_allocate(&catalog->strings.arena, WAIT_LEAVES, sizeof *symbols);
    for (unsigned leaf = 0; leaf < WAIT_LEAVES; leaf++)
        symbols[leaf] = (struct symbol){.start = FIRST_WAIT_ADDRESS + leaf,
                                        .size = 1,
                                        .raw_name = leaf == RUNNING_UNSAMPLED ? UNSAMPLED_RUNNING
                                                                              : wait_name(leaf)};
    return image_set_add(&catalog->images, &(struct image_origin){.kind = IMAGE_GENERATED,
                                                                  .path = path,
                                                                  .host = &input->host,
                                                                  .symbols = symbols,
                                                                  .symbol_count = WAIT_LEAVES});
}

static void map_leaves(struct input *input, struct catalog *catalog)
{
    timeline_add(&input->timeline,
                 &(struct change){.kind = CHANGE_MAP_KERNEL,
                                  .mapping = {.start = FIRST_WAIT_ADDRESS,
                                              .end = FIRST_WAIT_ADDRESS + WAIT_LEAVES,
                                              .image = image_of_leaves(input, catalog)}});
}

static void add_waits(struct perf_waits *waits, const struct schedule *schedule)
{
    uint64_t totals[2] = {0}; // of other waits, and of idle ones
    vector_each(wait, &schedule->waits) {
        uint64_t *total = &totals[wait_is_idle(schedule, wait)];
        *total = saturating_add(*total, wait->duration);
    }
    vector_each(wait, &schedule->waits) {
        const struct scheduled_thread *thread = &schedule->threads.items[wait->thread];
        struct wait_sample piece = {.pid = thread->pid,
                                    .tid = thread->tid,
                                    .leaf = wait->kind,
                                    .is_idle = wait_is_idle(schedule, wait),
                                    .stack = wait->stack};
        // A total that has overflowed is no guide.
        uint64_t longest = totals[piece.is_idle] == UINT64_MAX
                               ? UINT64_MAX
                               : MAXIMUM(totals[piece.is_idle] / MOST_PIECES, SHORTEST_PIECE);
        for (uint64_t done = 0; done < wait->duration; done += piece.period) {
            piece.period = MINIMUM(wait->duration - done, longest);
            piece.time = MINIMUM(wait->start + done + piece.period / 2, schedule->span.last);
            vector_push(&waits->samples, piece);
        }
    }
}

// Most users may not sample the kernel, and a thread can end before its first sample. When
// that time was spent is not known, so it is spread over the thread's life.
static void add_unsampled_running(struct perf_waits *waits, const struct schedule *schedule,
                                  double nanoseconds_per_period)
{
    vector_each(thread, &schedule->threads) {
        double missing =
            (double)thread->running - (double)thread->sampled_period * nanoseconds_per_period;
        uint64_t rest = missing >= 1 && missing < (double)INT64_MAX ? (uint64_t)missing : 0;
        uint64_t count = MINIMUM(rest / SHORTEST_PIECE + 1, MOST_UNSAMPLED_PIECES);
        uint64_t step = (thread->last_ran - thread->first_ran) / count;
        for (uint64_t time = thread->first_ran + step / 2; rest; time += step, count--) {
            struct wait_sample piece = {.time = time,
                                        .period = rest / count,
                                        .pid = thread->pid,
                                        .tid = thread->tid,
                                        .leaf = RUNNING_UNSAMPLED};
            rest -= vector_push(&waits->samples, piece)->period;
        }
    }
}

static void add_chunks(struct input *input, const struct perf_waits *waits)
{
    vector_each(sample, &waits->samples) {
        if (vector_index(&waits->samples, sample) % WAIT_SAMPLES_PER_CHUNK == 0)
            vector_push(&input->chunks, (struct chunk){.first_time = UINT64_MAX});
        chunk_note_time(vector_last(&input->chunks), sample->time);
    }
}

struct error *perf_index_waits(struct input *input, struct catalog *catalog)
{
    struct perf_reader *reader = input->reader;
    bool is_summed = has_summed_waits(&reader->header);
    if (!is_summed && !has_switches(input))
        return NULL;
    struct perf_waits *waits = reader->waits = allocate(1, sizeof *waits);
    waits->first_chunk = input->chunks.count;
    SCOPED_FREE bool *is_timer = allocate(reader->header.events.count, sizeof *is_timer);
    double rate = find_shares(input, &catalog->events, is_timer);
    SCOPED(schedule_deinit) struct schedule schedule = {0};
    if (!is_summed)
        schedule_init(&schedule, input, is_timer);
    if (!is_summed && !schedule.waits.count && !input->carried.timings.count) {
        perf_waits_destroy(waits);
        reader->waits = NULL;
        return NULL;
    }
    map_leaves(input, catalog);
    waits->off_cpu = add_event(input, catalog, OFF_CPU_EVENT);
    waits->wall = add_event(input, catalog, WALL_EVENT);
    if (waits->wall == NO_ID)
        return too_many_events();

    weigh_short_waits(&schedule);
    size_t idle_threads = find_idle_pools(&schedule);
    if (idle_threads) {
        waits->idle = add_event(input, catalog, IDLE_EVENT);
        if (waits->idle == NO_ID)
            return too_many_events();
        catalog->events.items[waits->idle].idle_threads += idle_threads;
    }
    add_waits(waits, &schedule);
    add_unsampled_running(waits, &schedule, rate);
    add_chunks(input, waits);
    return NULL;
}

void perf_waits_destroy(struct perf_waits *waits)
{
    if (!waits)
        return;
    vector_deinit(&waits->shares);
    vector_deinit(&waits->samples);
    free(waits);
}
