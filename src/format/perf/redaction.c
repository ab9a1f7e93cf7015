#include "format/perf/redaction.h"

#include "format/perf/sample.h"
#include "format/perf/writer.h"

enum {
    WORD = 8,
    OFFSET_OF_FIELDS = 24,
    OFFSET_OF_RECORD_SIZE = 6
};

// A list of what stays, so that fields of later kernels do not.
static uint64_t kept_fields(const struct perf_attribute *attribute)
{
    uint64_t kept = FIELD_IDENTIFIER | FIELD_IP | FIELD_TID | FIELD_TIME | FIELD_ADDRESS |
                    FIELD_ID | FIELD_STREAM_ID | FIELD_CPU | FIELD_PERIOD | FIELD_READ |
                    FIELD_CALL_CHAIN | FIELD_BRANCHES | FIELD_WEIGHT | FIELD_WEIGHT_STRUCT |
                    FIELD_DATA_SOURCE;
    // The raw part of an off-CPU sample is the sample itself.
    if (attribute->is_off_cpu)
        kept |= FIELD_RAW;
    return (attribute->fields & kept) |
           (perf_samples_need_unwinding(attribute) ? FIELD_CALL_CHAIN : 0);
}

bool perf_samples_hold_data(const struct perf_attribute *attribute)
{
    return (attribute->fields & ~kept_fields(attribute)) || perf_samples_need_unwinding(attribute);
}

void perf_redact_sample(struct buffer *out, const struct perf_attribute *attribute,
                        const struct perf_record *record, const uint64_t *chain,
                        size_t chain_length, bool keeps_registers)
{
    size_t start = out->count;
    struct perf_sample_parts parts = perf_split_sample(attribute, record);
    buffer_add_bytes(out,
                     (struct bytes){record->body.data - RECORD_HEADER_SIZE, RECORD_HEADER_SIZE});
    buffer_add_bytes(out, parts.start);
    if (perf_samples_need_unwinding(attribute)) {
        buffer_add_u64(out, chain_length, record->swapped);
        for (size_t i = 0; i < chain_length; i++)
            buffer_add_u64(out, chain[i], record->swapped);
    } else {
        buffer_add_bytes(out, parts.call_chain);
    }
    if (kept_fields(attribute) & FIELD_RAW)
        buffer_add_bytes(out, parts.raw);
    buffer_add_bytes(out, parts.branches);
    if (keeps_registers)
        buffer_add_bytes(out, parts.registers);
    buffer_add_bytes(out, parts.memory_access);

    out->count = MINIMUM(out->count, start + UINT16_MAX / WORD * WORD);
    uint16_t size = record->swapped ? __builtin_bswap16(out->count - start) : out->count - start;
    memcpy(out->items + start + OFFSET_OF_RECORD_SIZE, &size, sizeof size);
}

bool perf_redaction_keeps(const struct perf_record *record)
{
    switch (record->type) {
    case RECORD_ATTRIBUTE:
    case RECORD_FEATURE:
    case RECORD_DEFERRED_CHAIN:
    case RECORD_COMPRESSED:
    case RECORD_COMPRESSED2:
    case RECORD_SIMPLEPERF_SPLIT:
    case RECORD_SIMPLEPERF_SPLIT_END:
    case RECORD_SIMPLEPERF_UNWINDING: return false;
    default: return true;
    }
}

// The writer works in this machine's byte order.
static void swap_words(struct buffer *buffer, size_t offset, size_t size)
{
    for (uint8_t *at = (uint8_t *)buffer->items + offset; size >= WORD; size -= WORD, at += WORD)
        memcpy(at, &(uint64_t){load_u64(at, true)}, WORD);
}

static void copy_features(const struct perf_header *header, const char *command,
                          struct perf_features *features)
{
    for (unsigned feature = 0; feature < FEATURE_COUNT - 1; feature++) {
        bool is_of_layout = feature == FEATURE_AUXTRACE_INDEX || feature == FEATURE_DIRECTORY ||
                            feature == FEATURE_COMPRESSION;
        // An old pipe has its names before the events, where they name nothing.
        bool is_unused = feature == FEATURE_EVENT_NAMES && !header->events.items[0].name.size;
        if (!header->features[feature].size || is_of_layout || is_unused)
            continue;
        struct buffer *content = perf_begin_feature(features, feature);
        if (feature != FEATURE_COMMAND_LINE) {
            buffer_add_bytes(content, header->features[feature]);
        } else if (command) {
            buffer_add_u32(content, 1, header->swapped);
            buffer_add_u32(content, strlen(command) + 1, header->swapped);
            buffer_add(content, command, strlen(command) + 1);
        }
    }
    if (header->ending == ENDING_CUT_IN_FEATURES) // a last one to cut
        buffer_add_char(perf_begin_feature(features, FEATURE_COUNT - 1), 0);
}

static void copy_attribute(struct buffer *out, const struct perf_event *event, size_t size,
                           bool swapped)
{
    buffer_add_bytes(out, bytes_slice(event->recorded, 0, OFFSET_OF_FIELDS));
    buffer_add_u64(out, kept_fields(&event->attribute), swapped);
    buffer_add_bytes(out, bytes_from(event->recorded, OFFSET_OF_FIELDS + WORD));
    buffer_add_repeated(out, 0, size - event->recorded.size);
}

static struct perf_file_header copy_events(const struct perf_header *header, struct buffer *out)
{
    size_t count = header->events.count, size = 0;
    vector_each(event, &header->events)
        size = MAXIMUM(size, event->recorded.size);
    SCOPED_FREE struct buffer *ids = allocate(count, sizeof *ids);
    vector_each(id, &header->ids)
        buffer_add_u64(&ids[id->event], id->key, header->swapped);
    SCOPED_BUFFER struct buffer attributes = {0};
    vector_each(event, &header->events)
        copy_attribute(&attributes, event, size, header->swapped);

    SCOPED_FREE struct perf_written_event *events = allocate(count, sizeof *events);
    for (size_t i = 0; i < count; i++)
        events[i] = (struct perf_written_event){
            .attribute = bytes_slice(bytes_of_buffer(&attributes), i * size, size),
            .ids = bytes_of_buffer(&ids[i])};
    struct perf_file_header start = perf_write_start(out, events, count);
    for (size_t i = 0; i < count; i++) {
        if (header->swapped)
            swap_words(out, start.attributes.offset + i * start.attribute_size + size, 2 * WORD);
        buffer_deinit(&ids[i]);
    }
    return start;
}

// A file that was cut short or never finished ends in the same way, and so gets the same note.
void perf_redact_header(const struct perf_header *header, const char *command,
                        uint64_t size_of_records, struct buffer *before, struct buffer *after)
{
    SCOPED(perf_features_deinit) struct perf_features features = {0};
    copy_features(header, command, &features);
    struct perf_file_header start = copy_events(header, before);
    start.records.size = size_of_records + (header->ending == ENDING_CUT_IN_RECORDS);
    memcpy(start.features, features.present, sizeof start.features);
    if (header->ending == ENDING_UNFINISHED && !features.starts.count)
        start.records.size = 0;
    memcpy(before->items, &start, sizeof start);
    perf_write_features(after, &features, start.records.offset + size_of_records);
    after->count -= header->ending == ENDING_CUT_IN_FEATURES;
    if (header->swapped) {
        swap_words(before, 0, sizeof start);
        swap_words(after, 0, features.starts.count * 2 * WORD);
    }
}
