#include "render/json.h"

#include "base/utf8.h"
#include "render/numbers.h"

void json_add_string(struct buffer *buffer, const char *text)
{
    if (!text) {
        buffer_add_string(buffer, "null");
        return;
    }
    buffer_add_char(buffer, '"');
    for (const char *end = text + strlen(text); text < end;) {
        size_t plain = plain_length_without(text, end - text, '"', '\\');
        buffer_add(buffer, text, plain);
        text += plain;
        if (text == end)
            break;
        uint32_t character = utf8_next(&text, end);
        if (character_is_control(character)) {
            buffer_add_format(buffer, "\\u%04x", character);
            continue;
        }
        if (character == '"' || character == '\\')
            buffer_add_char(buffer, '\\');
        utf8_add(buffer, character);
    }
    buffer_add_char(buffer, '"');
}

static void add_key(struct buffer *buffer, const char *field)
{
    json_add_string(buffer, field);
    buffer_add(buffer, ": ", 2);
}

static void add_rows(struct output *output, const struct table *table, size_t depth);

static void add_value(struct output *output, enum cell_type type, union cell cell, size_t depth)
{
    struct buffer *buffer = &output->buffer;
    if (cell_is_empty(type, cell)) {
        buffer_add_string(buffer, "null");
    } else if (cell_is_text(type)) {
        json_add_string(buffer, cell.text);
    } else if (type == CELL_COUNTS) {
        buffer_add_char(buffer, '[');
        add_counts(buffer, cell.counts, ", ");
        buffer_add_char(buffer, ']');
    } else if (type == CELL_TABLE) {
        add_rows(output, cell.table, depth + 1);
    } else {
        buffer_add(buffer, "\"", type == CELL_ADDRESS);
        add_number_for_programs(buffer, type, cell);
        buffer_add(buffer, "\"", type == CELL_ADDRESS);
    }
}

// What stands before each value is the same in every row, so it is spelt once.
struct keys {
    struct buffer text;
    size_t *ends; // for each column
};

static struct keys spell_keys(const struct table *table)
{
    struct keys keys = {.ends = allocate(table->columns.count, sizeof *keys.ends)};
    vector_reserve(&keys.text, 1);
    vector_each(column, &table->columns) {
        if (column->field) {
            buffer_add_string(&keys.text, keys.text.count ? ", " : "{");
            add_key(&keys.text, column->field);
        }
        keys.ends[vector_index(&table->columns, column)] = keys.text.count;
    }
    return keys;
}

struct rows {
    const struct table *table;
    struct keys keys;
    size_t depth;
    size_t earlier_count; // in other batches
};

static void spell_rows(void *context, struct slice slice, struct output *output)
{
    const struct rows *rows = context;
    const struct table *table = rows->table;
    const size_t *ends = rows->keys.ends;
    struct buffer *buffer = &output->buffer;
    for (size_t row = slice.first; row < slice.end; row++) {
        buffer_add_string(buffer, rows->earlier_count + row ? ",\n" : "\n");
        buffer_add_repeated(buffer, ' ', 2 * rows->depth);
        for (size_t i = 0, start = 0; i < table->columns.count; start = ends[i++]) {
            if (ends[i] == start)
                continue;
            buffer_add(buffer, rows->keys.text.items + start, ends[i] - start);
            add_value(output, table->columns.items[i].type, table_row(table, row)[i], rows->depth);
        }
        buffer_add_char(buffer, '}');
        output_flush_if_full(output);
    }
}

static void add_rows(struct output *output, const struct table *table, size_t depth)
{
    struct rows rows = {table, spell_keys(table), depth};
    buffer_add_char(&output->buffer, '[');
    size_t slice_size = table->next_batch ? BATCH_ROWS_PER_SLICE : ROWS_PER_SLICE;
    do {
        output_in_slices(output, (struct slicing){output->jobs, table->rows.count, slice_size},
                         spell_rows, &rows);
        rows.earlier_count += table->rows.count;
    } while (!output->failure && table->next_batch && table->next_batch(table->source));
    buffer_add_char(&output->buffer, ']');
    buffer_deinit(&rows.keys.text);
    free(rows.keys.ends);
}

static void add_member(struct output *output, const char *field, enum cell_type type,
                       union cell cell)
{
    buffer_add_string(&output->buffer, "  ");
    add_key(&output->buffer, field);
    add_value(output, type, cell, 1);
}

static void note_columns(struct table *table, const struct note *note)
{
    text_column(table, "code", NULL, note->code);
    text_column(table, "message", NULL, note->message);
    count_column(table, "samples", NULL, note->samples);
}

static struct table *table_of_notes(const struct notes *notes)
{
    struct table *table = table_create("notes", NULL);
    note_columns(table, &(struct note){0});
    vector_each(note, notes) {
        table_begin_row(table, NO_SUBJECT);
        note_columns(table, note);
    }
    return table;
}

void render_json(struct output *output, const struct page *page)
{
    buffer_add_string(&output->buffer, "{\n");
    for (size_t i = 0; page->facts && i < page->facts->columns.count; i++) {
        const struct column *column = &page->facts->columns.items[i];
        add_member(output, column->field, column->type, page->facts->cells.items[i]);
        buffer_add_string(&output->buffer, ",\n");
    }
    vector_each(table, &page->tables) {
        if (!(*table)->field)
            continue;
        add_member(output, (*table)->field, CELL_TABLE, (union cell){.table = *table});
        buffer_add_string(&output->buffer, ",\n");
    }
    struct table *notes = table_of_notes(&page->notes);
    add_member(output, notes->field, CELL_TABLE, (union cell){.table = notes});
    table_destroy(notes);
    buffer_add_string(&output->buffer, "\n}\n");
}
