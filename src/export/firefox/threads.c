#include "export/firefox/threads.h"

#include "base/clock.h"
#include "base/text.h"
#include "format/wait.h"

#include <inttypes.h>

enum {
    BATCH_SIZE = 64
};

// In the fewest digits: 1,250,000 with six decimals is "1.25".
static inline void add_scaled(struct buffer *text, uint64_t value, unsigned decimals,
                              uint64_t scale)
{
    buffer_add_decimal(text, value / scale);
    if (value % scale == 0)
        return;
    buffer_add_char(text, '.');
    buffer_add_decimal_in(text, value % scale, decimals, '0');
    while (*vector_last(text) == '0')
        text->count--;
}

static void add_thousandths(struct buffer *text, uint64_t value)
{
    add_scaled(text, value, 3, 1000);
}

static struct buffer *next_value(struct buffer *column)
{
    buffer_add_char(column, ',');
    return column;
}

// This is the height of a track. Without it, the time between two samples is drawn as busy.
static void add_cpu_delta(struct buffer *text, const struct firefox_threads *threads,
                          const struct streamed_sample *sample)
{
    if (threads->selection->series.items->event->times_waits && is_wait_address(sample->address))
        buffer_add_char(text, '0');
    else if (threads->is_clock)
        add_thousandths(text, sample->period);
    else
        buffer_add_decimal(text, sample->period);
}

static void add_sample(struct firefox_threads *threads, const struct streamed_sample *sample,
                       uint32_t stack)
{
    struct firefox_thread *thread =
        map_entry(&threads->threads, (struct thread_key){sample->pid, sample->tid});
    uint64_t time = (MAXIMUM(sample->time, threads->start) - threads->start) / 1000;
    time = MAXIMUM(time, thread->last);
    buffer_add_decimal(next_value(&thread->stacks), stack);
    add_thousandths(next_value(&thread->time_deltas), time - thread->last);
    if (threads->weight == WEIGHS_MILLISECONDS)
        add_scaled(next_value(&thread->weights), sample->period, 6, MILLISECOND);
    else if (threads->weight == WEIGHS_EVENTS)
        buffer_add_decimal(next_value(&thread->weights), sample->period);
    add_cpu_delta(next_value(&thread->cpu_deltas), threads, sample);
    if (!thread->sample_count++)
        thread->first = time;
    threads->sample_count++;
    thread->last = time;
    // A name that was made up for a thread ends with the stream.
    if (text_compare(thread->name, sample->thread_name) != 0)
        thread->name =
            string_pool_add_string(threads->tables->profile->strings, sample->thread_name);
}

static bool add_samples(struct stream_reader *reader, const struct streamed_sample *const *samples,
                        size_t count)
{
    struct firefox_threads *threads = (struct firefox_threads *)reader;
    const struct selection *selection = threads->selection;
    for (size_t first = 0; first < count; first += BATCH_SIZE) {
        const struct streamed_sample *taken[BATCH_SIZE];
        struct sampled_stack ours[BATCH_SIZE];
        size_t taken_count = 0;
        for (size_t i = first; i < MINIMUM(first + BATCH_SIZE, count); i++) {
            const struct streamed_sample *sample = samples[i];
            if (selection->series_of_event[sample->event] != 0 ||
                !selection_takes_stack(selection, sample->location, sample->callers))
                continue;
            taken[taken_count] = sample;
            ours[taken_count++] = (struct sampled_stack){sample->callers, sample->location};
        }
        uint32_t theirs[BATCH_SIZE];
        firefox_add_stacks(threads->tables, ours, taken_count, theirs);
        for (size_t i = 0; i < taken_count; i++)
            add_sample(threads, taken[i], theirs[i]);
    }
    return true;
}

// By process, whose main thread comes first.
static int compare_threads(const void *first, const void *second)
{
    const struct thread_key *a = first, *b = second;
    int order = COMPARE(a->pid, b->pid);
    order = order ? order : COMPARE(b->tid == b->pid, a->tid == a->pid);
    return order ? order : COMPARE(a->tid, b->tid);
}

void firefox_threads_init(struct firefox_threads *threads, const struct open_profile *open,
                          struct firefox_tables *tables, enum firefox_weight weight)
{
    *threads =
        (struct firefox_threads){.reader = {add_samples},
                                 .selection = &open->selection,
                                 .tables = tables,
                                 .weight = weight,
                                 .is_clock = event_is_clock(open->selection.series.items->event),
                                 .start = recording_time_span(&open->recording).first};
    recording_stream(&open->recording, &open->count_request.filter, open->selection.profile,
                     &threads->reader);
    vector_sort(&threads->threads, compare_threads);
}

void firefox_threads_deinit(struct firefox_threads *threads)
{
    vector_each(thread, &threads->threads) {
        buffer_deinit(&thread->stacks);
        buffer_deinit(&thread->time_deltas);
        buffer_deinit(&thread->weights);
        buffer_deinit(&thread->cpu_deltas);
    }
    map_deinit(&threads->threads);
}

static void add_column(struct output *output, struct json *json, const struct buffer *column)
{
    if (!column->count)
        return json_string(json, NULL);
    json_open(json, '[');
    buffer_add(json->text, column->items + 1, column->count - 1);
    json_close(json, ']');
    output_flush_if_full(output);
}

static void write_samples(struct output *output, struct json *json,
                          const struct firefox_thread *thread, enum firefox_weight weight)
{
    json_open(json, '{');
    json_count(json_key(json, "length"), thread->sample_count);
    json_string(json_key(json, "weightType"),
                weight == WEIGHS_MILLISECONDS ? "tracing-ms" : "samples");
    add_column(output, json_key(json, "stack"), &thread->stacks);
    add_column(output, json_key(json, "timeDeltas"), &thread->time_deltas);
    add_column(output, json_key(json, "weight"), &thread->weights);
    add_column(output, json_key(json, "threadCPUDelta"), &thread->cpu_deltas);
    json_close(json, '}');
}

static void describe_thread(struct json *json, const struct firefox_thread *thread,
                            const char *process_name)
{
    json_display_string(json_key(json, "name"), thread->name);
    json_display_string(json_key(json, "processName"), process_name);
    buffer_add_format(json_value(json_key(json, "pid")), "\"%" PRId32 "\"", thread->key.pid);
    buffer_add_format(json_value(json_key(json, "tid")), "%" PRId32, thread->key.tid);
    json_flag(json_key(json, "isMainThread"), thread->key.tid == thread->key.pid);
    add_thousandths(json_value(json_key(json, "registerTime")), thread->first);
    buffer_add_string(json_value(json),
                      "\"unregisterTime\":null,\"processType\":\"default\","
                      "\"processStartupTime\":0,\"processShutdownTime\":null,\"pausedRanges\":[],"
                      "\"markers\":{\"length\":0,\"name\":[],\"data\":[],\"startTime\":[],"
                      "\"endTime\":[],\"phase\":[],\"category\":[]}");
}

void firefox_write_threads(struct output *output, struct json *json,
                           const struct firefox_threads *threads)
{
    const struct firefox_thread *first_of_process = threads->threads.items;
    json_open(json_key(json, "threads"), '[');
    vector_each(thread, &threads->threads) {
        if (thread->key.pid != first_of_process->key.pid)
            first_of_process = thread;
        json_open(json, '{');
        describe_thread(json, thread, first_of_process->name);
        write_samples(output, json_key(json, "samples"), thread, threads->weight);
        json_close(json, '}');
    }
    json_close(json, ']');
}
