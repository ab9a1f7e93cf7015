#include "render/json.h"

#include "render/json_writer.h"
#include "render/numbers.h"

static void add_rows(struct output *output, const struct table *table, size_t depth);

// A value whose key has just been written.
static void add_value(struct output *output, enum cell_type type, union cell cell, size_t depth)
{
    struct buffer *buffer = &output->buffer;
    if (cell_is_empty(type, cell)) {
        buffer_add_string(buffer, "null");
    } else if (cell_is_text(type)) {
        json_string(&(struct json){buffer}, cell.text);
    } else if (type == CELL_COUNTS) {
        struct json json = {buffer, .is_spaced = true};
        json_open(&json, '[');
        for (size_t i = 0; i < cell.counts->count; i++)
            json_count(&json, cell.counts->items[i]);
        json_close(&json, ']');
    } else if (type == CELL_TABLE) {
        add_rows(output, cell.table, depth + 1);
    } else {
        buffer_add(buffer, "\"", type == CELL_ADDRESS);
        add_number_for_programs(buffer, type, cell);
        buffer_add(buffer, "\"", type == CELL_ADDRESS);
    }
}

// What stands before each value is the same in every row, so it is formatted once.
struct keys {
    struct buffer text;
    size_t *ends; // for each column
};

static struct keys format_keys(const struct table *table)
{
    struct keys keys = {.ends = allocate(table->columns.count, sizeof *keys.ends)};
    vector_reserve(&keys.text, 1);
    struct json json = {&keys.text, .is_spaced = true};
    vector_each(column, &table->columns) {
        if (column->field)
            json_value(json_any_key(&json, column->field));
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

static void format_rows(void *context, struct slice slice, struct output *output)
{
    const struct rows *rows = context;
    const struct table *table = rows->table;
    const size_t *ends = rows->keys.ends;
    struct json json = {&output->buffer, .needs_comma = rows->earlier_count + slice.first > 0};
    for (size_t row = slice.first; row < slice.end; row++) {
        json_new_line(&json, 2 * rows->depth);
        json_open(&json, '{');
        for (size_t i = 0, start = 0; i < table->columns.count; start = ends[i++]) {
            if (ends[i] == start)
                continue;
            buffer_add(json.text, rows->keys.text.items + start, ends[i] - start);
            add_value(output, table->columns.items[i].type, table_row(table, row)[i], rows->depth);
        }
        json_close(&json, '}');
        output_flush_if_full(output);
    }
}

static void add_rows(struct output *output, const struct table *table, size_t depth)
{
    struct rows rows = {.table = table, .keys = format_keys(table), .depth = depth};
    buffer_add_char(&output->buffer, '[');
    size_t slice_size = table->next_batch ? BATCH_ROWS_PER_SLICE : ROWS_PER_SLICE;
    do {
        output_in_slices(output,
                         (struct slicing){.jobs = output->jobs,
                                          .count = table->rows.count,
                                          .slice_size = slice_size},
                         format_rows, &rows);
        rows.earlier_count += table->rows.count;
    } while (!output->failure && table->next_batch && table->next_batch(table->source));
    buffer_add_char(&output->buffer, ']');
    buffer_deinit(&rows.keys.text);
    free(rows.keys.ends);
}

static void add_member(struct output *output, struct json *json, const char *field,
                       enum cell_type type, union cell cell)
{
    json_new_line(json, 2);
    json_value(json_any_key(json, field));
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
    struct json json = {&output->buffer, .is_spaced = true};
    json_open(&json, '{');
    for (size_t i = 0; page->facts && i < page->facts->columns.count; i++) {
        const struct column *column = &page->facts->columns.items[i];
        add_member(output, &json, column->field, column->type, page->facts->cells.items[i]);
    }
    vector_each(table, &page->tables) {
        if ((*table)->field)
            add_member(output, &json, (*table)->field, CELL_TABLE, (union cell){.table = *table});
    }
    struct table *notes = table_of_notes(&page->notes);
    add_member(output, &json, notes->field, CELL_TABLE, (union cell){.table = notes});
    table_destroy(notes);
    buffer_add_string(&output->buffer, "\n}\n");
}
