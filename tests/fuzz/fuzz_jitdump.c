// A jitdump, with its tables of lines and frames.
#include "harness.h"

#include "format/jit/dump.h"

static void read_lines(struct jitdump_dialect dialect, const uint8_t *table, const char *name)
{
    enum {
        FUNCTION_SIZE = 256
    };
    SCOPED_VECTOR jitdump_lines lines = {0};
    jitdump_read_lines(dialect, table, name, FUNCTION_SIZE, &lines);
    vector_each(line, &lines)
        touch(line->file);
}

static void read_scopes(struct jitdump_dialect dialect, const uint8_t *table)
{
    SCOPED_VECTOR jitdump_lines lines = {0};
    SCOPED_VECTOR jitdump_scopes scopes = {0};
    jitdump_read_scopes(dialect, table, &lines, &scopes);
    vector_each(scope, &scopes) {
        touch_string(scope->name);
        touch_string(scope->file);
    }
}

void fuzz(struct bytes input)
{
    struct jitdump_reader reader;
    if (!succeeds(jitdump_reader_init(&reader, input)))
        return;
    for (struct jitdump_record record = {0}; jitdump_next(&reader, &record);) {
        if (record.kind == JITDUMP_LOAD) {
            touch(record.name);
            touch(record.code);
        } else if (record.kind == JITDUMP_LINES) {
            read_lines(reader.dialect, record.whole, "plain");
            read_scopes(reader.dialect, record.whole);
            read_lines(reader.dialect, record.whole, "JS:^baseline /hot.js:1:17");
        } else if (record.kind == JITDUMP_FRAMES) {
            touch(jitdump_read_frames(reader.dialect, record.whole, 0, input.size).eh_frame);
        }
    }
    touch(reader.rest);
}
