#include "export/html/document.h"
#include "render/numbers.h"
#include "render/table_layout.h"

enum {
    TABLE_WIDTH = 136,
    LONGEST_FULL_TEXT = 2000
};

static void add_column(struct json *json, const struct column *column)
{
    const char *kind = column->type == CELL_SYMBOL  ? "symbol"
                       : column->type == CELL_SHARE ? "share"
                       : cell_is_text(column->type) ? "text"
                                                    : "number";
    json_open(json, '{');
    json_display_string(json_key(json, "title"), column->title);
    json_display_string(json_key(json, "field"), column->field);
    json_display_string(json_key(json, "kind"), kind);
    json_count(json_key(json, "need"), column->need);
    json_close(json, '}');
}

static void add_cell(struct json *json, const struct table *table, size_t row,
                     const struct laid_column *laid)
{
    enum cell_type type = table->columns.items[laid->index].type;
    union cell cell = table_row(table, row)[laid->index];
    SCOPED_BUFFER struct buffer number = {0};
    if (!laid->texts && !cell_is_empty(type, cell))
        add_number_for_readers(
            &number, table->columns.items[laid->index].is_grouped ? CELL_COUNT : type, cell);
    json_open(json, '{');
    json_display_string(json_key(json, "text"),
                        laid->texts ? laid->texts[row] : buffer_string(&number));
    if (type == CELL_SHARE && number.count)
        json_real(json_key(json, "share"), cell.real);
    if (laid->texts && laid->texts[row] != cell.text && strlen(cell.text) <= LONGEST_FULL_TEXT)
        json_display_string(json_key(json, "full"), cell.text);
    json_close(json, '}');
}

// A row of loops is about one compilation; any other about the function that leads them all.
static uint32_t function_of(struct row_subject subject, const struct profile *profile)
{
    if (subject.function != NO_ID || subject.location == NO_ID)
        return subject.function;
    return profile_function_leader(profile, profile->locations.items[subject.location].function);
}

static void add_row(struct json *json, const struct table_layout *layout, size_t row,
                    const struct profile *profile)
{
    const struct table *table = layout->table;
    json_open(json, '{');
    json_id(json_key(json, "function"), function_of(table->rows.items[row], profile));
    json_count(json_key(json, "depth"), table->rows.items[row].depth);
    const struct column *loop_number = table_find_column(table, "number");
    if (loop_number)
        json_display_string(json_key(json, "loop"), table_cell(table, row, loop_number).text);
    json_open(json_key(json, "cells"), '[');
    vector_each(laid, &layout->columns)
        add_cell(json, table, row, laid);
    json_close(json, ']');
    json_close(json, '}');
}

void html_add_table(struct json *json, const struct table *table, const struct profile *profile)
{
    SCOPED(table_layout_deinit) struct table_layout layout;
    table_layout_init_whole(&layout, table, (struct fitting){TABLE_WIDTH});
    json_open(json, '{');
    json_display_string(json_key(json, "footer"), table->footer);
    json_open(json_key(json, "columns"), '[');
    vector_each(laid, &layout.columns)
        add_column(json, &table->columns.items[laid->index]);
    json_close(json, ']');
    json_open(json_key(json, "rows"), '[');
    for (size_t row = 0; row < table->rows.count; row++)
        add_row(json, &layout, row, profile);
    json_close(json, ']');
    json_close(json, '}');
}
