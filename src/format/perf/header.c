#include "format/perf/header.h"

enum {
    PIPE_HEADER_SIZE = 16,
    FEATURELESS_HEADER_SIZE = 72,
    FILE_HEADER_SIZE = 104,
    SECTION_SIZE = 16,
    MAX_EVENTS = UINT16_MAX,
    UPDATE_NAME = 2
};

struct section {
    uint64_t offset, size;
};

static struct section take_section(struct cursor *cursor)
{
    uint64_t offset = cursor_u64(cursor);
    return (struct section){offset, cursor_u64(cursor)};
}

struct bytes perf_take_string(struct cursor *cursor)
{
    return bytes_before_nul(cursor_take(cursor, cursor_u32(cursor)));
}

static void add_id(struct perf_header *header, uint64_t id, uint64_t event)
{
    if (event < header->events.count)
        map_entry(&header->ids, id)->event = event;
}

static void add_event(struct perf_header *header, struct bytes attribute, struct bytes ids)
{
    if (header->events.count == MAX_EVENTS || attribute.size < SMALLEST_ATTRIBUTE_SIZE)
        return;
    vector_push(&header->events,
                (struct perf_event){perf_attribute_parse(attribute, header->swapped), attribute});
    for (struct cursor cursor = cursor_over(ids, header->swapped); cursor.left >= 8;)
        add_id(header, cursor_u64(&cursor), header->events.count - 1);
}

static void read_event_names(struct perf_header *header, struct cursor cursor)
{
    uint32_t count = cursor_u32(&cursor), attribute_size = cursor_u32(&cursor);
    for (uint32_t i = 0; i < count; i++) {
        cursor_take(&cursor, attribute_size);
        uint32_t id_count = cursor_u32(&cursor);
        struct bytes name = perf_take_string(&cursor);
        struct bytes ids = cursor_take_array(&cursor, id_count, sizeof(uint64_t));
        if (cursor.overrun)
            return;
        uint32_t event =
            ids.size ? perf_event_with_id(header, load_u64(ids.data, cursor.swapped)) : i;
        if (event < header->events.count)
            header->events.items[event].name = name;
    }
}

static void add_build_id(struct perf_header *header, const struct perf_record *record)
{
    struct perf_build_id build_id;
    if (perf_parse_build_id(record, &build_id))
        vector_push(&header->build_ids, build_id);
}

static void add_feature(struct perf_header *header, uint64_t feature, struct bytes content)
{
    if (feature < FEATURE_COUNT)
        header->features[feature] = content;
    struct cursor cursor = cursor_over(content, header->swapped);
    if (feature == FEATURE_EVENT_NAMES)
        read_event_names(header, cursor);
    if (feature == FEATURE_BUILD_IDS) {
        for (struct perf_record record; perf_record_next(&cursor, &record);)
            add_build_id(header, &record);
    }
}

// A bitmap says which features are present, and a table of their sections follows the records.
static void read_features(struct perf_header *header, struct bytes file, struct cursor bitmap,
                          uint64_t table_offset)
{
    uint64_t words[FEATURE_COUNT / 64];
    for (size_t i = 0; i < ARRAY_LENGTH(words); i++)
        words[i] = cursor_u64(&bitmap);

    // The bitmap is made of longs, so a 32-bit big-endian host leaves each word's halves exchanged.
    // It shows in the first word: the early features are in every file.
    bool exchanged = header->swapped != HOST_IS_BIG_ENDIAN &&
                     __builtin_popcountll(words[0] >> 32) > __builtin_popcount((uint32_t)words[0]);

    struct cursor table = cursor_over(bytes_from(file, table_offset), header->swapped);
    for (unsigned feature = 0; feature < FEATURE_COUNT; feature++) {
        if (!(words[feature / 64] >> ((exchanged ? feature ^ 32 : feature) % 64) & 1))
            continue;
        struct section section = take_section(&table);
        struct bytes content = bytes_slice(file, section.offset, section.size);
        if (table.overrun || content.size < section.size)
            header->ending = ENDING_CUT_IN_FEATURES;
        add_feature(header, feature, content);
    }
}

static struct error *read_attributes(struct perf_header *header, struct bytes file,
                                     struct section section, uint64_t entry_size)
{
    struct cursor cursor =
        cursor_over(bytes_slice(file, section.offset, section.size), header->swapped);
    if (cursor.left < section.size)
        return error_create("cut short before its first record; copy or record it again");
    if (entry_size < SMALLEST_ATTRIBUTE_SIZE + SECTION_SIZE || section.size < entry_size)
        return error_create("its list of events is damaged; copy or record it again");
    if (section.size / entry_size > MAX_EVENTS)
        return error_create("has more than the limit of %d events; record fewer", MAX_EVENTS);

    // Each event's ids have a section of their own, so together they cannot exceed the file.
    for (uint64_t room_for_ids = file.size; cursor.left >= entry_size;) {
        struct bytes attribute = cursor_take(&cursor, entry_size - SECTION_SIZE);
        struct section place = take_section(&cursor);
        struct bytes ids = bytes_slice(file, place.offset, MINIMUM(place.size, room_for_ids));
        room_for_ids -= ids.size;
        add_event(header, attribute, ids);
    }
    return NULL;
}

// A table begins with an offset into the file. Read as one, a record's header lies far beyond it.
static bool is_feature_table(const struct perf_header *header, struct bytes file, uint64_t offset)
{
    struct cursor cursor = cursor_over(bytes_from(file, offset), header->swapped);
    struct section first = take_section(&cursor);
    return first.offset > offset && first.offset <= file.size;
}

bool perf_recognise(struct bytes start)
{
    return bytes_start_with(start, "PERFILE2") || bytes_start_with(start, "2ELIFREP") ||
           bytes_start_with(start, "PERFFILE") || bytes_start_with(start, "ELIFFREP");
}

struct error *perf_header_init(struct perf_header *header, struct bytes file)
{
    // The old magic reads the same in both byte orders; the header's own size never does.
    struct cursor cursor = cursor_over(bytes_from(file, 8), false);
    uint64_t size = cursor_u64(&cursor);
    *header = (struct perf_header){.swapped = size > UINT32_MAX};
    cursor.swapped = header->swapped;
    size = header->swapped ? __builtin_bswap64(size) : size;
    if (size == PIPE_HEADER_SIZE) {
        header->is_pipe = true;
        header->records = cursor_rest(&cursor);
        return NULL;
    }

    uint64_t attribute_size = cursor_u64(&cursor);
    struct section attributes = take_section(&cursor);
    struct section records = take_section(&cursor);
    if (cursor.overrun || size > file.size)
        return error_create("cut short within its header; copy or record it again");
    if (size < FEATURELESS_HEADER_SIZE || records.offset < size)
        return error_create("its header is damaged; copy or record it again");
    TRY(read_attributes(header, file, attributes, attribute_size));

    bool is_unfinished = !records.size && !is_feature_table(header, file, records.offset);
    header->records = bytes_slice(file, records.offset, is_unfinished ? UINT64_MAX : records.size);
    take_section(&cursor); // event names, unused since 2013
    if (is_unfinished)
        header->ending = ENDING_UNFINISHED;
    else if (header->records.size < records.size)
        header->ending = ENDING_CUT_IN_RECORDS;
    else if (size >= FILE_HEADER_SIZE)
        read_features(header, file, cursor, records.offset + records.size);
    return NULL;
}

void perf_header_deinit(struct perf_header *header)
{
    vector_deinit(&header->events);
    vector_deinit(&header->build_ids);
    map_deinit(&header->ids);
}

void perf_header_absorb(struct perf_header *header, const struct perf_record *record)
{
    struct cursor cursor = perf_record_cursor(record);
    switch (record->type) {
    case RECORD_ATTRIBUTE: {
        size_t size = perf_attribute_size(record->body, record->swapped);
        struct bytes attribute = cursor_take(&cursor, size);
        add_event(header, attribute, cursor_rest(&cursor));
        break;
    }
    case RECORD_FEATURE: {
        uint64_t feature = cursor_u64(&cursor);
        add_feature(header, feature, cursor_rest(&cursor));
        break;
    }
    case RECORD_EVENT_UPDATE: {
        uint64_t subject = cursor_u64(&cursor);
        uint32_t event = perf_event_with_id(header, cursor_u64(&cursor));
        if (subject == UPDATE_NAME && event < header->events.count)
            header->events.items[event].name = bytes_before_nul(cursor_rest(&cursor));
        break;
    }
    case RECORD_SIMPLEPERF_EVENT_ID:
        for (uint64_t left = cursor_u64(&cursor); left > 0 && cursor.left >= 16; left--) {
            uint64_t event = cursor_u64(&cursor);
            add_id(header, cursor_u64(&cursor), event);
        }
        break;
    case RECORD_BUILD_ID: add_build_id(header, record); break;
    default: break;
    }
}

bool perf_header_has_times(const struct perf_header *header)
{
    vector_each(event, &header->events) {
        if (!event->attribute.layout.trailer_time)
            return false;
    }
    return header->events.count > 0;
}

static uint64_t word_before_end(const struct perf_record *record, size_t distance)
{
    if (distance == 0 || distance > record->body.size)
        return 0;
    return load_u64(record->body.data + record->body.size - distance, record->swapped);
}

const struct perf_attribute *perf_record_attribute(const struct perf_header *header,
                                                   const struct perf_record *record)
{
    const struct perf_event *events = header->events.items;
    uint32_t event =
        perf_event_with_id(header, word_before_end(record, events->attribute.layout.trailer_id));
    return &events[event == NO_ID ? 0 : event].attribute;
}

uint64_t perf_record_time(const struct perf_header *header, const struct perf_record *record)
{
    if (!header->events.count)
        return 0;
    return word_before_end(record, perf_record_attribute(header, record)->layout.trailer_time);
}

struct bytes perf_header_string(const struct perf_header *header, enum perf_feature feature)
{
    struct cursor cursor = cursor_over(header->features[feature], header->swapped);
    return perf_take_string(&cursor);
}

void perf_header_command_line(const struct perf_header *header, struct buffer *command)
{
    struct cursor cursor = cursor_over(header->features[FEATURE_COMMAND_LINE], header->swapped);
    for (uint32_t left = cursor_u32(&cursor); left > 0 && cursor.left > 0; left--) {
        struct bytes word = perf_take_string(&cursor);
        if (command->count)
            buffer_add_char(command, ' ');
        buffer_add_bytes(command, word);
    }
}
