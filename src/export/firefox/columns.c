// The shared tables as JSON, where each is an object of equally long arrays.
#include "base/text.h"
#include "code/elf/elf_file.h"
#include "export/firefox/tables.h"

enum {
    RESOURCE_IS_LIBRARY = 1
};

struct table_writer {
    struct output *output;
    struct json *json;
    size_t length;
};

// `write` is a function like json_count, and `value` an expression in the pointer `row`.
#define ADD_COLUMN(writer, name, rows, write, value)                                               \
    do {                                                                                           \
        json_open(json_key((writer)->json, name), '[');                                            \
        vector_each(row, rows) {                                                                   \
            write((writer)->json, value);                                                          \
            output_flush_if_full((writer)->output);                                                \
        }                                                                                          \
        json_close((writer)->json, ']');                                                           \
    } while (0)

static void add_constant_column(const struct table_writer *writer, const char *name,
                                const char *value)
{
    json_open(json_any_key(writer->json, name), '[');
    for (size_t row = 0; row < writer->length; row++) {
        buffer_add_string(json_value(writer->json), value);
        output_flush_if_full(writer->output);
    }
    json_close(writer->json, ']');
}

static void add_id_or_null(struct json *json, uint32_t id)
{
    if (id == NO_ID)
        json_string(json, NULL);
    else
        json_count(json, id);
}

static void begin_table(struct table_writer *writer, const char *name, size_t length)
{
    json_open(json_any_key(writer->json, name), '{');
    json_count(json_key(writer->json, "length"), length);
    writer->length = length;
}

static void add_stacks(struct table_writer *writer, const struct firefox_tables *tables)
{
    __auto_type stacks = &tables->stacks;
    begin_table(writer, "stackTable", stacks->count);
    ADD_COLUMN(writer, "frame", stacks, json_count, row->frame);
    ADD_COLUMN(writer, "prefixOffset", stacks, json_count,
               row->parent == NO_ID ? 0 : vector_index(stacks, row) - row->parent);
    json_close(writer->json, '}');
}

static void add_frames(struct table_writer *writer, const struct firefox_tables *tables)
{
    __auto_type frames = &tables->frames;
    begin_table(writer, "frameTable", frames->count);
    ADD_COLUMN(writer, "func", frames, json_count, row->function);
    ADD_COLUMN(writer, "category", frames, json_count, tables->functions.items[row->function].kind);
    ADD_COLUMN(writer, "line", frames, add_id_or_null, row->line ? row->line : NO_ID);
    ADD_COLUMN(writer, "inlineDepth", frames, json_count, row->inline_depth);
    ADD_COLUMN(writer, "address", frames, json_id, row->address);
    ADD_COLUMN(writer, "nativeSymbol", frames, add_id_or_null, row->symbol);
    ADD_COLUMN(writer, "lib", frames, json_id,
               row->symbol == NO_ID ? NO_ID : tables->symbols.items[row->symbol].library);
    add_constant_column(writer, "subcategory", "0");
    add_constant_column(writer, "innerWindowID", "0");
    add_constant_column(writer, "column", "null");
    add_constant_column(writer, "originalLocation", "null");
    json_close(writer->json, '}');
}

static void add_functions(struct table_writer *writer, const struct firefox_tables *tables)
{
    __auto_type functions = &tables->functions;
    begin_table(writer, "funcTable", functions->count);
    ADD_COLUMN(writer, "name", functions, json_count, row->name);
    ADD_COLUMN(writer, "resource", functions, json_count, row->resource);
    ADD_COLUMN(writer, "source", functions, add_id_or_null, row->key.source);
    add_constant_column(writer, "isJS", "false");
    add_constant_column(writer, "relevantForJS", "false");
    // A frame without a line would be counted at its function's.
    add_constant_column(writer, "lineNumber", "null");
    add_constant_column(writer, "columnNumber", "null");
    add_constant_column(writer, "originalLocation", "null");
    json_close(writer->json, '}');
}

static void add_symbols(struct table_writer *writer, const struct firefox_tables *tables)
{
    __auto_type symbols = &tables->symbols;
    begin_table(writer, "nativeSymbols", symbols->count);
    ADD_COLUMN(writer, "name", symbols, json_count, row->name);
    ADD_COLUMN(writer, "libIndex", symbols, json_count, row->library);
    ADD_COLUMN(writer, "address", symbols, json_count, row->address);
    ADD_COLUMN(writer, "functionSize", symbols, json_count,
               tables->profile->functions.items[row->key].symbol.size);
    json_close(writer->json, '}');
}

static void add_resources(struct table_writer *writer, const struct firefox_tables *tables)
{
    begin_table(writer, "resourceTable", tables->resources.count);
    ADD_COLUMN(writer, "name", &tables->resources, json_count, row->key);
    ADD_COLUMN(writer, "type", &tables->resources, json_count, RESOURCE_IS_LIBRARY);
    add_constant_column(writer, "host", "null");
    json_close(writer->json, '}');
}

static void add_sources(struct table_writer *writer, const struct firefox_tables *tables)
{
    begin_table(writer, "sources", tables->sources.count);
    ADD_COLUMN(writer, "filename", &tables->sources, json_count, row->key);
    add_constant_column(writer, "startLine", "1");
    add_constant_column(writer, "startColumn", "1");
    add_constant_column(writer, "id", "null");
    add_constant_column(writer, "sourceMapURL", "null");
    add_constant_column(writer, "content", "null");
    json_close(writer->json, '}');

    begin_table(writer, "sourceLocationTable", 0);
    add_constant_column(writer, "source", "");
    add_constant_column(writer, "line", "");
    add_constant_column(writer, "column", "");
    json_close(writer->json, '}');
}

// The first 16 bytes of the build-id as a GUID, whose first three fields are little-endian, and
// then an age of zero.
static void add_breakpad_id(struct json *json, const struct build_id *id)
{
    static const uint8_t order[] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
    struct buffer *text = json_value(json);
    buffer_add_char(text, '"');
    for (size_t i = 0; i < ARRAY_LENGTH(order); i++)
        buffer_add_format(text, "%02X", id->bytes[order[i]]);
    buffer_add_string(text, "0\"");
}

static void add_library(struct json *json, const struct image *image)
{
    const char *path = image_origin(image)->path;
    struct build_id id = build_id_from(image_code_file(image)->build_id);
    json_open(json, '{');
    json_string(json_key(json, "name"), path_base_name(path));
    json_string(json_key(json, "path"), path);
    json_string(json_key(json, "debugName"), path_base_name(path));
    json_string(json_key(json, "debugPath"), path);
    add_breakpad_id(json_key(json, "breakpadId"), &id);
    json_string(json_key(json, "codeId"), id.size ? build_id_text(&id).hex : NULL);
    json_string(json_key(json, "arch"), architecture_name(image_architecture(image)));
    json_close(json, '}');
}

void firefox_write_tables(struct output *output, struct json *json,
                          const struct firefox_tables *tables)
{
    struct table_writer writer = {output, json};
    ADD_COLUMN(&writer, "libs", &tables->libraries, add_library,
               profile_image(tables->profile, row->key));
    json_open(json_key(json, "shared"), '{');
    add_stacks(&writer, tables);
    add_frames(&writer, tables);
    add_functions(&writer, tables);
    add_symbols(&writer, tables);
    add_resources(&writer, tables);
    add_sources(&writer, tables);
    ADD_COLUMN(&writer, "stringArray", &tables->strings, json_display_string, row->key);
    json_close(json, '}');
}
