#include "format/jit/dump.h"

#include "format/jit/agent_dump.h"
#include "format/jit/trampoline.h"
#include "format/jit/v8_name.h"

enum {
    MAGIC = 0x4a695444,
    HEADER_SIZE = 40,
    RECORD_HEADER_SIZE = 16,
    FLAG_CYCLE_COUNTER_TIMES = 1,
    ALIGNMENT = 8,     // of the records of those writers that pad them
    LINE_SHIFT = 0x40, // where code began in the ELF files that `perf inject` once wrote
};

#define V8_PADDING 0xdeadbeefU

bool jitdump_recognise(struct bytes start)
{
    return bytes_start_with(start, "DTiJ") || bytes_start_with(start, "JiTD");
}

struct error *jitdump_reader_init(struct jitdump_reader *reader, struct bytes file)
{
    if (!jitdump_recognise(file))
        return error_create("is %s", file.size ? "not a jitdump" : "empty");
    bool swapped = load_u32(file.data, false) != MAGIC;
    struct cursor cursor = cursor_over(bytes_from(file, sizeof(uint32_t)), swapped);
    cursor_u32(&cursor); // the version, whose changes have left the records alone
    uint32_t header_size = cursor_u32(&cursor);
    cursor_u32(&cursor); // the architecture, which the recording tells too
    uint32_t padding = cursor_u32(&cursor);
    *reader = (struct jitdump_reader){{.swapped = swapped,
                                       .is_from_v8 = padding == V8_PADDING,
                                       .is_from_agent = padding == AGENT_DUMP_MARK}};
    cursor_u32(&cursor); // the pid, as the process saw it
    cursor_u64(&cursor); // a time, on no particular clock
    reader->has_monotonic_times = !(cursor_u64(&cursor) & FLAG_CYCLE_COUNTER_TIMES);
    reader->rest = bytes_from(file, header_size);
    return cursor.overrun || header_size < HEADER_SIZE || header_size > file.size
               ? error_create("has a damaged header")
               : NULL;
}

static struct cursor body_of(struct jitdump_dialect dialect, const uint8_t *record)
{
    struct bytes whole = {record, load_u32(record + sizeof(uint32_t), dialect.swapped)};
    return cursor_over(bytes_from(whole, RECORD_HEADER_SIZE), dialect.swapped);
}

// CPython's newer releases replace the last eight bytes of what they log, to keep perf from merging
// equal trampolines. The upper half mixes the pid, the index and the upper half of an earlier time,
// which leaves a far smaller number than any that ends in a return instruction.
static bool has_python_marker(const struct jitdump_record *record, uint32_t pid, bool swapped)
{
    if (!bytes_start_with(record->name, TRAMPOLINE_NAME_PREFIX) ||
        record->code.size < sizeof(uint64_t))
        return false;
    uint64_t marker = load_u64(record->code.data + record->code.size - sizeof marker, swapped);
    return (marker >> 32 ^ pid ^ record->index) <= record->time >> 32;
}

static bool parse_code_record(struct cursor body, struct jitdump_record *record)
{
    uint32_t pid = cursor_u32(&body);
    cursor_take(&body, sizeof(uint32_t) + sizeof(uint64_t)); // tid and a second address
    if (record->kind == JITDUMP_MOVE)
        cursor_u64(&body); // where it was, which the index tells too
    record->start = cursor_u64(&body);
    uint64_t size = cursor_u64(&body);
    record->size = size;
    record->index = cursor_u64(&body);
    if (record->kind == JITDUMP_LOAD) {
        record->name = bytes_of_text(cursor_string(&body));
        // .NET leaves out the code of a block that it has only reserved for stubs.
        record->code = cursor_take(&body, body.left ? size : 0);
        if (has_python_marker(record, pid, body.swapped))
            record->code = (struct bytes){0};
    }
    return !body.overrun && size <= UINT32_MAX && record->start + size >= size;
}

bool jitdump_next(struct jitdump_reader *reader, struct jitdump_record *record)
{
    for (;;) {
        struct cursor header = cursor_over(reader->rest, reader->dialect.swapped);
        uint32_t kind = cursor_u32(&header), size = cursor_u32(&header);
        *record = (struct jitdump_record){
            .kind = kind, .whole = reader->rest.data, .time = cursor_u64(&header)};
        if (size < RECORD_HEADER_SIZE || size > reader->rest.size)
            return false;
        struct cursor body = body_of(reader->dialect, record->whole);
        bool has_code = kind == JITDUMP_LOAD || kind == JITDUMP_MOVE;
        if (has_code && !parse_code_record(body, record))
            return false;
        if (kind == JITDUMP_LINES)
            record->start = cursor_u64(&body);
        reader->rest = bytes_from(reader->rest, size);
        if (has_code || kind == JITDUMP_LINES || kind == JITDUMP_FRAMES)
            return true;
    }
}

bool jitdump_seems_shifted(struct jitdump_dialect dialect, const struct jitdump_record *record)
{
    struct cursor body = body_of(dialect, record->whole);
    cursor_take(&body, 2 * sizeof(uint64_t)); // the start and the number of entries
    return cursor_u64(&body) - record->start == LINE_SHIFT;
}

struct line_table {
    struct cursor entries;
    uint64_t entries_left;
    runtime_address start;
    uint64_t size;
    struct bytes script; // that of the function, if V8 compiled it
};

// Whether a file name of this length ends where the next entry, or the table's padding, begins.
static bool fits(const struct line_table *table, size_t length)
{
    struct cursor after = table->entries;
    cursor_take(&after, length);
    if (cursor_u8(&after) != 0 || after.overrun)
        return false;
    if (!table->entries_left)
        return after.left < ALIGNMENT;
    return cursor_u64(&after) - table->start <= table->size + LINE_SHIFT;
}

static bool is_text(struct bytes bytes)
{
    for (size_t i = 0; i < bytes.size; i++) {
        if (bytes.data[i] < ' ')
            return false;
    }
    return bytes.size > 0;
}

// Some releases of node write as many bytes as the name has, but from elsewhere in memory.
static void take_file(struct line_table *table, struct jitdump_line *line)
{
    struct bytes file = bytes_before_nul((struct bytes){table->entries.at, table->entries.left});
    size_t length = file.size;
    if (table->script.size && !(is_text(file) && fits(table, length))) {
        bool is_own = fits(table, table->script.size);
        file = is_own ? table->script : (struct bytes){0};
        length = is_own ? table->script.size : length;
        while (length < table->entries.left && !fits(table, length))
            length++;
        line->garbled_length = length;
    }
    cursor_take(&table->entries, length + 1);
    line->file = v8_script_path(file);
}

static void undo_v8_habits(jitdump_lines *lines)
{
    bool is_shifted = true;
    vector_each(line, lines)
        is_shifted &= line->offset >= LINE_SHIFT;
    vector_each(line, lines) {
        line->offset -= is_shifted ? LINE_SHIFT : 0;
        line->column = line->discriminator;
        line->discriminator = 0;
    }
}

// Gives what follows the entries.
static struct cursor read_lines(struct jitdump_dialect dialect, const uint8_t *record,
                                const char *name, uint64_t size, jitdump_lines *lines)
{
    struct line_table table = {body_of(dialect, record), .size = size};
    table.start = cursor_u64(&table.entries);
    table.entries_left = cursor_u64(&table.entries);
    struct v8_name parts = {0};
    bool is_from_v8 = v8_name_parse(name, &parts) || dialect.is_from_v8;
    table.script = parts.script;
    while (table.entries_left-- > 0) {
        struct jitdump_line line = {cursor_u64(&table.entries) - table.start};
        line.line = cursor_u32(&table.entries);
        *(dialect.is_from_agent ? &line.scope : &line.discriminator) = cursor_u32(&table.entries);
        take_file(&table, &line);
        if (table.entries.overrun)
            break;
        bool repeats_file = line.file.size == 1 && line.file.data[0] == UINT8_MAX;
        if (repeats_file)
            line.file = lines->count ? vector_last(lines)->file : (struct bytes){0};
        vector_push(lines, line);
    }
    if (is_from_v8)
        undo_v8_habits(lines);
    else if (dialect.has_shifted_lines)
        vector_each(line, lines)
            line->offset -= LINE_SHIFT;
    return table.entries;
}

void jitdump_read_lines(struct jitdump_dialect dialect, const uint8_t *record, const char *name,
                        uint64_t size, jitdump_lines *lines)
{
    read_lines(dialect, record, name, size, lines);
}

void jitdump_read_scopes(struct jitdump_dialect dialect, const uint8_t *record,
                         jitdump_lines *lines, jitdump_scopes *scopes)
{
    struct cursor rest = read_lines(dialect, record, "", 0, lines);
    for (uint32_t count = cursor_u32(&rest); scopes->count < count;) {
        struct jitdump_scope scope = {cursor_u32(&rest)};
        scope.call_line = cursor_u32(&rest);
        scope.first_line = cursor_u32(&rest);
        scope.name = cursor_string(&rest);
        scope.file = cursor_string(&rest);
        if (rest.overrun || (scopes->count && scope.caller >= scopes->count))
            return;
        vector_push(scopes, scope);
    }
}

// The table is written as if it lay right after the code, with its .eh_frame_hdr behind it.
struct jitdump_frames jitdump_read_frames(struct jitdump_dialect dialect, const uint8_t *record,
                                          runtime_address start, uint64_t size)
{
    struct cursor body = body_of(dialect, record);
    uint64_t whole_size = cursor_u64(&body), header_size = cursor_u64(&body);
    cursor_u64(&body); // how much of it is in the process's memory
    return (struct jitdump_frames){cursor_take(&body, whole_size - header_size),
                                   start + (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT};
}
