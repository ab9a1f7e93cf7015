// The layouts are those of pcHeader, _func and inlinedCall in Go's package runtime.
#include "format/go_table.h"

enum {
    FLAG_WRITES_STACK_POINTER = 1 << 1,
    // A function ends in two lists, of further value tables and of pointers to data.
    INLINING_TABLE = 2,
    INLINED_CALLS_POINTER = 3
};

static enum go_layout layout_of(uint32_t magic)
{
    switch (magic) {
    case 0xfffffffa: return GO_1_16;
    case 0xfffffff0: return GO_1_18;
    case 0xfffffff1: return GO_1_20;
    default: return 0;
    }
}

static uint64_t read_sized(struct cursor *cursor, size_t size)
{
    return cursor_word(cursor, size == sizeof(uint64_t));
}

// That of an address, or of the offset that took its place.
static size_t field_size(const struct go_table *table)
{
    return table->layout == GO_1_16 ? table->word_size : sizeof(uint32_t);
}

static struct cursor cursor_at(const struct go_table *table, struct bytes part, uint64_t offset)
{
    return cursor_over(bytes_from(part, offset), table->swapped);
}

bool go_table_init(struct go_table *table, struct bytes bytes, bool swapped)
{
    struct cursor header = cursor_over(bytes, swapped);
    struct go_table found = {.layout = layout_of(cursor_u32(&header)), .swapped = swapped};
    if (!found.layout || cursor_u16(&header))
        return false;
    found.instruction_size = cursor_u8(&header);
    found.word_size = cursor_u8(&header);
    found.function_count = read_sized(&header, found.word_size);
    // The number of files, then the start of the text, which Go 1.26 leaves zero.
    cursor_take_array(&header, found.layout == GO_1_16 ? 1 : 2, found.word_size);
    struct bytes *parts[] = {&found.names, &found.unit_files, &found.file_names, &found.values,
                             &found.functions};
    for (size_t i = 0; i < ARRAY_LENGTH(parts); i++)
        *parts[i] = bytes_from(bytes, read_sized(&header, found.word_size));
    if (header.overrun || !found.instruction_size ||
        (found.word_size != sizeof(uint32_t) && found.word_size != sizeof(uint64_t)) ||
        found.function_count >= found.functions.size / (2 * field_size(&found)))
        return false;
    *table = found;
    return true;
}

// The functions begin with an index. A row has a function's start, then where the rest of it is.
static uint64_t index_cell(const struct go_table *table, uint64_t row, unsigned column)
{
    struct cursor cell = cursor_at(table, table->functions, (2 * row + column) * field_size(table));
    return read_sized(&cell, field_size(table));
}

static code_address start_in_row(const struct go_table *table, uint64_t row)
{
    return table->text + index_cell(table, row, 0);
}

code_address go_table_end(const struct go_table *table)
{
    return start_in_row(table, table->function_count);
}

// NULL unless a whole string begins there.
static const char *string_at(struct bytes strings, uint32_t offset)
{
    struct cursor cursor = cursor_over(bytes_from(strings, offset), false);
    const char *string = cursor_string(&cursor);
    return *string && (!offset || !string[-1]) ? string : NULL;
}

static code_address read_inlined_calls(const struct go_table *table, struct cursor *cursor,
                                       unsigned pointer_count)
{
    if (pointer_count <= INLINED_CALLS_POINTER)
        return 0;
    size_t size = field_size(table);
    cursor_take(cursor, (table->functions.size - cursor->left) % size);
    cursor_take_array(cursor, INLINED_CALLS_POINTER, size);
    uint64_t pointer = read_sized(cursor, size);
    return pointer == UINT32_MAX ? 0 : table->function_data + pointer;
}

static bool read_function(const struct go_table *table, uint64_t row, struct go_function *function)
{
    struct cursor cursor = cursor_at(table, table->functions, index_cell(table, row, 1));
    function->start = table->text + read_sized(&cursor, field_size(table));
    function->name = string_at(table->names, cursor_u32(&cursor));
    cursor_u64(&cursor); // the size of the arguments, and where deferred calls return
    function->frame_sizes = cursor_u32(&cursor);
    function->files = cursor_u32(&cursor);
    function->lines = cursor_u32(&cursor);
    uint32_t table_count = cursor_u32(&cursor);
    function->unit = cursor_u32(&cursor);
    function->first_line = table->layout >= GO_1_20 ? cursor_u32(&cursor) : 0;
    cursor_u8(&cursor); // marks special functions, by numbers that change between releases
    function->writes_stack_pointer = cursor_u8(&cursor) & FLAG_WRITES_STACK_POINTER;
    cursor_u8(&cursor);
    uint8_t pointer_count = cursor_u8(&cursor);
    struct cursor inlining =
        cursor_at(table, cursor_take_array(&cursor, table_count, sizeof(uint32_t)),
                  INLINING_TABLE * sizeof(uint32_t));
    function->inlining = cursor_u32(&inlining);
    function->inlined_calls = read_inlined_calls(table, &cursor, pointer_count);
    return !cursor.overrun && function->name && function->start == start_in_row(table, row);
}

// The index counts the padding after a function towards it, and its value tables do not.
static uint64_t size_without_padding(const struct go_table *table, uint32_t values, uint64_t room)
{
    struct go_run run = go_runs(table, values);
    while (run.end < room && go_next_run(table, &run))
        continue;
    return run.end ? MINIMUM(run.end, room) : room;
}

bool go_table_find(const struct go_table *table, code_address address, struct go_function *function)
{
    uint64_t low = 0, high = table->function_count;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (start_in_row(table, middle) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (!low || address >= start_in_row(table, low) || !read_function(table, low - 1, function))
        return false;
    function->size = size_without_padding(table, function->frame_sizes,
                                          start_in_row(table, low) - function->start);
    return address - function->start < function->size;
}

const char *go_file_name(const struct go_table *table, const struct go_function *function,
                         int32_t file)
{
    struct cursor cursor =
        cursor_at(table, table->unit_files, ((uint64_t)function->unit + file) * sizeof(uint32_t));
    uint32_t offset = cursor_u32(&cursor);
    return file < 0 || cursor.overrun ? NULL : string_at(table->file_names, offset);
}

struct go_run go_runs(const struct go_table *table, uint32_t value_table)
{
    struct bytes values = value_table ? table->values : (struct bytes){0};
    return (struct go_run){.value = -1, .rest = cursor_at(table, values, value_table)};
}

// A run is the change of value, with its sign in the lowest bit, and then its length. No change
// ends the table, except in the first run.
bool go_next_run(const struct go_table *table, struct go_run *run)
{
    uint32_t change = cursor_uleb128(&run->rest), length = cursor_uleb128(&run->rest);
    if (run->rest.overrun || (!change && run->end) || (!change && !length))
        return false;
    run->value = (int32_t)((uint32_t)run->value + (change & 1 ? ~(change >> 1) : change >> 1));
    run->start = run->end;
    run->end += (uint64_t)length * table->instruction_size;
    return true;
}

bool go_read_inlined_call(const struct go_table *table, struct bytes calls, uint32_t index,
                          struct go_inlined_call *call)
{
    bool is_new = table->layout >= GO_1_20;
    uint64_t size = is_new ? 16 : 20, name_offset = is_new ? 4 : 12;
    struct cursor cursor = cursor_at(table, calls, index * size + name_offset);
    call->name = string_at(table->names, cursor_u32(&cursor));
    call->call_offset = cursor_u32(&cursor);
    call->first_line = is_new ? cursor_u32(&cursor) : 0;
    return !cursor.overrun && call->name;
}
