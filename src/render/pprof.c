// pprof's profile.proto, gzipped. Addresses are the ELF files' own, so that profiles of one build
// add up wherever it was loaded. Ids are ours plus one.
#include "base/sort.h"
#include "base/text.h"
#include "base/utf8.h"
#include "code/elf_file.h"
#include "format/protobuf.h"
#include "query/frames.h"
#include "query/positions.h"
#include "render/export.h"

#include <libdeflate.h>

// clang-format off
enum { PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION, PROFILE_FUNCTION,
       PROFILE_STRING, PROFILE_TIME = 9, PROFILE_DURATION, PROFILE_PERIOD_TYPE, PROFILE_PERIOD,
       PROFILE_COMMENT, PROFILE_DEFAULT_TYPE };
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_STRING, LABEL_NUMBER };
enum { MAPPING_ID = 1, MAPPING_START, MAPPING_LIMIT, MAPPING_OFFSET, MAPPING_PATH, MAPPING_BUILD_ID,
       MAPPING_HAS_FUNCTIONS, MAPPING_HAS_FILES, MAPPING_HAS_LINES, MAPPING_HAS_INLINING };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_RAW_NAME, FUNCTION_FILE, FUNCTION_LINE };
// clang-format on

struct image_use {
    code_address first, last;
    uint64_t samples;
    bool is_used, has_names, has_lines;
};

struct writer {
    const struct selection *selection;
    const struct profile *profile;
    struct buffer whole, message, inner;
    struct string_pool strings; // in the order of the string table
    MAP(struct { const char *key; }) string_ids;
    MAP(struct {
        struct function_key {
            const char *file;
            uint64_t routine;
        } key;
    }) functions;
    bool *is_used; // for each location
    struct image_use *images;
};

static uint64_t string_id(struct writer *writer, const char *text)
{
    text = text ? text : "";
    size_t known = writer->string_ids.count;
    uint32_t id = map_intern(&writer->string_ids, string_pool_add_string(&writer->strings, text));
    if (id < known)
        return id;
    // Readers refuse a string that is not UTF-8.
    SCOPED_BUFFER struct buffer valid = {0};
    utf8_add_harmless(&valid, text, strlen(text));
    protobuf_move_in(&writer->whole, PROFILE_STRING, &valid);
    return id;
}

static void add_string(struct writer *writer, struct buffer *message, unsigned field,
                       const char *text)
{
    protobuf_add_number(message, field, string_id(writer, text));
}

static void add_type(struct writer *writer, unsigned field, const char *name, const char *unit)
{
    add_string(writer, &writer->message, TYPE_NAME, name);
    add_string(writer, &writer->message, TYPE_UNIT, unit);
    protobuf_move_in(&writer->whole, field, &writer->message);
}

// The first series goes by the names that stores expect of a CPU profile.
static void add_types(struct writer *writer)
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
        protobuf_add_number(&writer->whole, PROFILE_DEFAULT_TYPE, string_id(writer, name));
    }
}

static void add_times(struct writer *writer, const struct recording *recording)
{
    uint64_t first, last;
    recording_time_span(recording, &first, &last);
    struct timespec end = recording->inputs.items[0]->host.recorded_by;
    if (end.tv_sec)
        protobuf_add_number(&writer->whole, PROFILE_TIME,
                            end.tv_sec * 1000000000ULL + end.tv_nsec - (last - first));
    protobuf_add_number(&writer->whole, PROFILE_DURATION, last - first);
}

static void add_label(struct writer *writer, struct buffer *labels, const char *key, unsigned field,
                      uint64_t value)
{
    add_string(writer, &writer->inner, LABEL_KEY, key);
    protobuf_add_number(&writer->inner, field, value);
    protobuf_move_in(labels, SAMPLE_LABEL, &writer->inner);
}

static struct buffer *encode_labels(struct writer *writer)
{
    struct buffer *all = allocate(writer->profile->contexts.count, sizeof *all);
    vector_each(context, &writer->profile->contexts) {
        struct buffer *labels = &all[vector_index(&writer->profile->contexts, context)];
        add_label(writer, labels, "comm", LABEL_STRING, string_id(writer, context->thread_name));
        if (context->tid == UNKNOWN_TASK)
            continue;
        add_label(writer, labels, "pid", LABEL_NUMBER, context->pid);
        add_label(writer, labels, "tid", LABEL_NUMBER, context->tid);
    }
    return all;
}

static void add_sample(struct writer *writer, const struct tally *tally, const struct cost *costs,
                       const struct buffer *labels)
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
static void add_samples(struct writer *writer)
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

// A function of pprof's lies in one file, so a routine with lines in two is two.
static uint64_t function_id(struct writer *writer, const struct frames *frames, uint32_t routine,
                            struct debug_place place)
{
    size_t known = writer->functions.count;
    uint32_t id =
        map_intern(&writer->functions, (struct function_key){place.position.file, routine});
    if (id == known) {
        SCOPED_BUFFER struct buffer function = {0};
        protobuf_add_number(&function, FUNCTION_ID, id + 1);
        add_string(writer, &function, FUNCTION_NAME, routine_label(frames, routine));
        add_string(writer, &function, FUNCTION_RAW_NAME,
                   routine_entry(frames, routine)->symbol.raw_name);
        add_string(writer, &function, FUNCTION_FILE, place.position.file);
        protobuf_add_number(&function, FUNCTION_LINE, place.scope ? place.scope->declared_line : 0);
        protobuf_move_in(&writer->whole, PROFILE_FUNCTION, &function);
    }
    return id + 1;
}

// Unnamed code gets no function, so that a store which has its symbols can still name it.
static void add_location(struct writer *writer, uint32_t id, struct debug_place place)
{
    const struct frames *frames = selection_frames(writer->selection);
    const struct location *location = &writer->profile->locations.items[id];
    bool is_named = writer->profile->functions.items[location->function].symbol.raw_name;
    struct image_use *use = &writer->images[location->image];
    *use = (struct image_use){use->is_used ? use->first : location->address,
                              location->address,
                              use->samples,
                              true,
                              use->has_names || is_named,
                              use->has_lines || place.position.line};

    protobuf_add_number(&writer->message, LOCATION_ID, id + 1);
    protobuf_add_number(&writer->message, LOCATION_MAPPING, location->image + 1);
    protobuf_add_number(&writer->message, LOCATION_ADDRESS, location->address);
    for (uint32_t frame = frames->firsts[id + 1]; is_named && frame-- > frames->firsts[id];) {
        struct debug_place own = frame_place(frames, frame, place);
        protobuf_add_number(&writer->inner, LINE_FUNCTION,
                            function_id(writer, frames, frames->frames.items[frame].routine, own));
        protobuf_add_number(&writer->inner, LINE_NUMBER, own.position.line);
        protobuf_move_in(&writer->message, LOCATION_LINE, &writer->inner);
    }
    protobuf_move_in(&writer->whole, PROFILE_LOCATION, &writer->message);
}

// The segment that the code lies in. Without the file, addresses are offsets already.
static struct elf_segment extent_of(const struct image *image, const struct image_use *use)
{
    const struct elf_file *file = image_code_file(image);
    bool is_file = image_origin(image)->kind == IMAGE_FILE;
    struct elf_segment extent = {.address = is_file && !file ? 0 : use->first};
    for (size_t i = 0; file && i < file->segments.count; i++) {
        if (use->first - file->segments.items[i].address < file->segments.items[i].size)
            extent = file->segments.items[i];
    }
    extent.size = MAXIMUM(extent.size, saturating_add(use->last, 1) - extent.address);
    return extent;
}

static void add_mapping(struct writer *writer, uint32_t id)
{
    const struct image *image = profile_image(writer->profile, id);
    const struct image_use *use = &writer->images[id];
    struct elf_segment extent = extent_of(image, use);
    struct build_id build_id = image_origin(image)->build_id;
    if (!build_id.size && image_code_file(image))
        build_id = build_id_from(image_code_file(image)->build_id);
    struct buffer *message = &writer->message;
    protobuf_add_number(message, MAPPING_ID, id + 1);
    protobuf_add_number(message, MAPPING_START, extent.address);
    protobuf_add_number(message, MAPPING_LIMIT, extent.address + extent.size);
    protobuf_add_number(message, MAPPING_OFFSET, extent.offset);
    add_string(writer, message, MAPPING_PATH, image_origin(image)->path);
    add_string(writer, message, MAPPING_BUILD_ID, build_id_text(&build_id).hex);
    protobuf_add_number(message, MAPPING_HAS_FUNCTIONS, use->has_names);
    for (unsigned field = MAPPING_HAS_FILES; field <= MAPPING_HAS_INLINING; field++)
        protobuf_add_number(message, field, use->has_lines);
    protobuf_move_in(&writer->whole, PROFILE_MAPPING, message);
}

// The first mapping is taken for the program: so the hottest file that is no library.
static void add_mappings(struct writer *writer)
{
    SCOPED_VECTOR VECTOR(struct sort_item) order = {0};
    for (uint32_t id = 0; id < writer->profile->images->images.count; id++) {
        const struct image_origin *origin = image_set_origin(writer->profile->images, id);
        bool is_program =
            origin->kind == IMAGE_FILE && !strstr(path_base_name(origin->path), ".so");
        if (writer->images[id].is_used)
            vector_push(
                &order,
                (struct sort_item){~((uint64_t)is_program << 63 | writer->images[id].samples), id});
    }
    sort_by_key(order.items, order.count);
    vector_each(item, &order)
        add_mapping(writer, item->index);
}

static struct error *add_gzipped(struct buffer *output, const struct buffer *plain)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(1);
    if (!compressor)
        return error_create("out of memory");
    size_t room = libdeflate_gzip_compress_bound(compressor, plain->count);
    vector_reserve(output, output->count + room);
    output->count += libdeflate_gzip_compress(compressor, plain->items, plain->count,
                                              output->items + output->count, room);
    libdeflate_free_compressor(compressor);
    return NULL;
}

static struct error *write_pprof(struct output *output, const struct export_source *source)
{
    const struct profile *profile = source->selection->profile;
    struct writer writer = {
        source->selection, profile, .is_used = allocate(profile->locations.count, sizeof(bool)),
        .images = allocate(profile->images->images.count, sizeof *writer.images)};
    string_id(&writer, "");
    add_types(&writer);
    add_times(&writer, source->recording);
    vector_each(note, source->notes)
        protobuf_add_number(&writer.whole, PROFILE_COMMENT, string_id(&writer, note->message));
    add_samples(&writer);
    SCOPED_FREE struct debug_place *places = selection_places(source->selection, DEBUG_INLINING);
    for (uint32_t id = 0; id < profile->locations.count; id++) {
        if (writer.is_used[id])
            add_location(&writer, id, places[id]);
    }
    add_mappings(&writer);
    struct error *error = add_gzipped(&output->buffer, &writer.whole);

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

const struct export_format pprof_format = {
    "pprof", BY_STACK_IF_ANY | BY_THREAD_NAME | BY_PROCESS | BY_THREAD, true, write_pprof};
