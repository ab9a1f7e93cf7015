#include "format/perf/simpleperf.h"

#include "base/text.h"

enum {
    KIND_ELF = 2
};

static void parse_packed_file(struct cursor cursor, struct simpleperf_file *file)
{
    file->path = bytes_of_text(cursor_string(&cursor));
    file->is_elf = cursor_u32(&cursor) == KIND_ELF;
    file->code_address = cursor_u64(&cursor);
    for (uint32_t left = cursor_u32(&cursor); left > 0; left--) {
        struct simpleperf_symbol symbol = {.address = cursor_u64(&cursor)};
        symbol.size = cursor_u32(&cursor);
        symbol.name = bytes_of_text(cursor_string(&cursor));
        if (cursor.overrun)
            return;
        vector_push(&file->symbols, symbol);
    }
    file->code_offset = cursor.left ? cursor_u64(&cursor) : file->code_address;
}

// Newer files hold the same in protobuf messages, which use only numbers and byte strings.
struct field {
    uint64_t tag, number;
    struct bytes bytes;
};

static bool take_field(struct cursor *cursor, struct field *field)
{
    enum {
        WIRE_NUMBER = 0,
        WIRE_BYTES = 2
    };
    uint64_t key = cursor_uleb128(cursor), wire = key % 8;
    *field = (struct field){key / 8, cursor_uleb128(cursor)};
    if (wire == WIRE_BYTES)
        field->bytes = cursor_take(cursor, field->number);
    return !cursor->overrun && (wire == WIRE_NUMBER || wire == WIRE_BYTES);
}

static struct field find_field(struct bytes message, uint64_t tag)
{
    struct cursor cursor = cursor_over(message, false);
    for (struct field field; take_field(&cursor, &field);) {
        if (field.tag == tag)
            return field;
    }
    return (struct field){0};
}

static void parse_protobuf_file(struct bytes message, struct simpleperf_file *file)
{
    enum {
        FILE_PATH = 1,
        FILE_KIND,
        FILE_CODE_ADDRESS,
        FILE_SYMBOL,
        FILE_ELF = 6
    };
    enum {
        SYMBOL_ADDRESS = 1,
        SYMBOL_SIZE,
        SYMBOL_NAME
    };
    enum {
        ELF_CODE_OFFSET = 1
    };

    file->path = find_field(message, FILE_PATH).bytes;
    file->is_elf = find_field(message, FILE_KIND).number == KIND_ELF;
    file->code_address = find_field(message, FILE_CODE_ADDRESS).number;
    file->code_offset = find_field(find_field(message, FILE_ELF).bytes, ELF_CODE_OFFSET).number;
    struct cursor cursor = cursor_over(message, false);
    for (struct field field; take_field(&cursor, &field);) {
        if (field.tag == FILE_SYMBOL)
            vector_push(&file->symbols,
                        (struct simpleperf_symbol){
                            .address = find_field(field.bytes, SYMBOL_ADDRESS).number,
                            .size = find_field(field.bytes, SYMBOL_SIZE).number,
                            .name = find_field(field.bytes, SYMBOL_NAME).bytes});
    }
}

struct simpleperf_files simpleperf_files(const struct perf_header *header)
{
    bool is_protobuf = header->features[FEATURE_SIMPLEPERF_FILES2].size > 0;
    struct bytes list =
        header->features[is_protobuf ? FEATURE_SIMPLEPERF_FILES2 : FEATURE_SIMPLEPERF_FILES];
    return (struct simpleperf_files){cursor_over(list, header->swapped), is_protobuf};
}

bool simpleperf_next_file(struct simpleperf_files *files, struct simpleperf_file *file)
{
    struct bytes entry = cursor_take(&files->cursor, cursor_u32(&files->cursor));
    file->symbols.count = 0;
    if (files->is_protobuf)
        parse_protobuf_file(entry, file);
    else
        parse_packed_file(cursor_over(entry, files->cursor.swapped), file);
    return !files->cursor.overrun;
}

const char *simpleperf_setting(const struct perf_header *header, const char *key)
{
    for (struct cursor cursor = cursor_over(header->features[FEATURE_SIMPLEPERF_META], false);
         cursor.left > 0;) {
        const char *name = cursor_string(&cursor), *value = cursor_string(&cursor);
        if (text_equals(name, key))
            return value;
    }
    return NULL;
}

struct bytes simpleperf_event_name(const struct perf_header *header, size_t event)
{
    // A line of "name,type,config" for each event.
    const char *line = simpleperf_setting(header, "event_type_info");
    for (; line && event > 0; event--) {
        line = strchr(line, '\n');
        line = line ? line + 1 : NULL;
    }
    return (struct bytes){(const uint8_t *)line, line ? strcspn(line, ",\n") : 0};
}
