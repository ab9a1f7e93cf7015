// pprof's profile.proto, gzipped: its sample types and samples.
#include "base/sort.h"
#include "export/export.h"
#include "export/pprof/code.h"

static void add_type(struct pprof_writer *writer, unsigned field, const char *name,
                     const char *unit)
{
    pprof_add_string(writer, &writer->message, TYPE_NAME, name);
    pprof_add_string(writer, &writer->message, TYPE_UNIT, unit);
    protobuf_move_in(&writer->whole, field, &writer->message);
}

// The first series goes by the names that stores expect of a CPU profile.
static void add_types(struct pprof_writer *writer)
{
    vector_each(series, &writer->selection->series) {
        bool is_first = series == writer->selection->series.items,
             is_clock = event_is_clock(series->event);
        const char *name = !is_first ? series->name : is_clock ? "cpu" : series->event->bare_name;
        const char *unit = is_clock ? "nanoseconds" : "count";
        SCOPED_FREE char *counts = string_format("%s_samples", name);
        add_type(writer, PROFILE_SAMPLE_TYPE, is_first ? "samples" : counts, "count");
        add_type(writer, PROFILE_SAMPLE_TYPE, name, unit);
        if (!is_first)
            continue;
        add_type(writer, PROFILE_PERIOD_TYPE, name, unit);
        protobuf_add_number(&writer->whole, PROFILE_PERIOD,
                            series->total.period / MAXIMUM(series->total.samples, 1));
        protobuf_add_number(&writer->whole, PROFILE_DEFAULT_TYPE, pprof_string_id(writer, name));
    }
}

static void add_times(struct pprof_writer *writer, const struct recording *recording)
{
    struct time_span span = recording_time_span(recording);
    uint64_t duration = span.last - span.first;
    struct timespec end = recording->inputs.items[0]->host.recorded_by;
    if (end.tv_sec)
        protobuf_add_number(&writer->whole, PROFILE_TIME, nanoseconds_of(end) - duration);
    protobuf_add_number(&writer->whole, PROFILE_DURATION, duration);
}

static void add_label(struct pprof_writer *writer, struct buffer *labels, const char *key,
                      unsigned field, uint64_t value)
{
    pprof_add_string(writer, &writer->inner, LABEL_KEY, key);
    protobuf_add_number(&writer->inner, field, value);
    protobuf_move_in(labels, SAMPLE_LABEL, &writer->inner);
}

static struct buffer *encode_labels(struct pprof_writer *writer)
{
    struct buffer *all = allocate(writer->profile->contexts.count, sizeof *all);
    vector_each(context, &writer->profile->contexts) {
        struct buffer *labels = &all[vector_index(&writer->profile->contexts, context)];
        add_label(writer, labels, "comm", LABEL_STRING,
                  pprof_string_id(writer, context->thread_name));
        if (context->tid == UNKNOWN_TASK)
            continue;
        add_label(writer, labels, "pid", LABEL_NUMBER, context->pid);
        add_label(writer, labels, "tid", LABEL_NUMBER, context->tid);
    }
    return all;
}

static void add_sample(struct pprof_writer *writer, const struct tally *tally,
                       const struct cost *costs, const struct buffer *labels)
{
    const struct stack *stacks = writer->profile->stacks.items;
    for (struct stack frame = {tally->callers, tally->location};; frame = stacks[frame.parent]) {
        writer->is_used[frame.location] = true;
        protobuf_add_varint(&writer->inner, frame.location + 1);
        if (frame.parent == NO_CALLERS)
            break;
    }
    protobuf_move_in(&writer->message, SAMPLE_LOCATIONS, &writer->inner);
    for (size_t i = 0; i < writer->selection->series.count; i++) {
        protobuf_add_varint(&writer->inner, costs[i].samples);
        protobuf_add_varint(&writer->inner, MINIMUM(costs[i].period, INT64_MAX));
    }
    protobuf_move_in(&writer->message, SAMPLE_VALUES, &writer->inner);
    buffer_add(&writer->message, labels->items, labels->count);
    protobuf_move_in(&writer->whole, PROFILE_SAMPLE, &writer->message);
    writer->images[writer->profile->locations.items[tally->location].image].samples +=
        costs->samples;
}

// Sorting brings together the tallies of one sample, and makes the file the same for any -j.
static void add_samples(struct pprof_writer *writer)
{
    const struct tally *tallies = writer->profile->tallies.items;
    SCOPED_VECTOR VECTOR(struct sort_item) order = {0};
    for (uint32_t id = 0; id < writer->profile->tallies.count; id++) {
        if (selection_series_of(writer->selection, &tallies[id]) != NO_ID)
            vector_push(&order, (struct sort_item){tallies[id].context, id});
    }
    sort_by_key(order.items, order.count);
    vector_each(item, &order)
        item->key = (uint64_t)tallies[item->index].callers << 32 | tallies[item->index].location;
    sort_by_key(order.items, order.count);

    SCOPED_FREE struct buffer *labels = encode_labels(writer);
    size_t width = writer->selection->series.count;
    SCOPED_FREE struct cost *costs = allocate(width, sizeof *costs);
    vector_each(item, &order) {
        const struct tally *tally = &tallies[item->index];
        cost_add(&costs[selection_series_of(writer->selection, tally)], tally->cost);
        if (item != vector_last(&order) && item[1].key == item->key &&
            tallies[item[1].index].context == tally->context)
            continue;
        add_sample(writer, tally, costs, &labels[tally->context]);
        memset(costs, 0, width * sizeof *costs);
    }
    for (size_t context = 0; context < writer->profile->contexts.count; context++)
        buffer_deinit(&labels[context]);
}

struct error *export_pprof(struct output *output, const struct open_profile *open,
                           const struct notes *notes)
{
    const struct profile *profile = open->selection.profile;
    struct pprof_writer writer = {
        .selection = &open->selection,
        .profile = profile,
        .is_used = allocate(profile->locations.count, sizeof(bool)),
        .images = allocate(profile->images->images.count, sizeof *writer.images)};
    pprof_string_id(&writer, "");
    add_types(&writer);
    add_times(&writer, &open->recording);
    vector_each(note, notes)
        protobuf_add_number(&writer.whole, PROFILE_COMMENT,
                            pprof_string_id(&writer, note->message));
    add_samples(&writer);
    pprof_add_code(&writer);
    struct error *error = export_gzipped(output, &writer.whole);

    buffer_deinit(&writer.whole);
    buffer_deinit(&writer.message);
    buffer_deinit(&writer.inner);
    string_pool_deinit(&writer.strings);
    map_deinit(&writer.string_ids);
    map_deinit(&writer.functions);
    free(writer.is_used);
    free(writer.images);
    return error;
}
