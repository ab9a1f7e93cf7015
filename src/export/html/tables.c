#include "export/html/document.h"
#include "render/numbers.h"
#include "render/table_layout.h"

enum {
    TABLE_WIDTH = 136,
    LONGEST_FULL_TEXT = 2000
};

static void add_column(struct buffer *data, const struct column *column)
{
    const char *kind = column->type == CELL_SYMBOL  ? "symbol"
                       : column->type == CELL_SHARE ? "share"
                       : cell_is_text(column->type) ? "text"
                                                    : "number";
    buffer_add_char(data, '{');
    data_add_text(data_key(data, "title"), column->title);
    data_add_text(data_key(data, "kind"), kind);
    data_add_number(data_key(data, "need"), column->need);
    data_close(data, '}');
}

static void add_cell(struct buffer *data, const struct table *table, size_t row,
                     const struct laid_column *laid)
{
    enum cell_type type = table->columns.items[laid->index].type;
    union cell cell = table_row(table, row)[laid->index];
    SCOPED_BUFFER struct buffer number = {0};
    if (!laid->texts && !cell_is_empty(type, cell))
        add_number_for_readers(&number, type, cell);
    buffer_add_char(data, '{');
    data_add_text(data_key(data, "text"), laid->texts ? laid->texts[row] : buffer_string(&number));
    if (type == CELL_SHARE && number.count)
        data_add_share(data_key(data, "share"), cell.real);
    if (laid->texts && laid->texts[row] != cell.text && strlen(cell.text) <= LONGEST_FULL_TEXT)
        data_add_text(data_key(data, "full"), cell.text);
    data_close(data, '}');
}

// A row of loops is about one compilation; any other about the function that leads them all.
static uint32_t function_of(struct row_subject subject, const struct profile *profile)
{
    if (subject.function != NO_ID || subject.location == NO_ID)
        return subject.function;
    return profile_function_leader(profile, profile->locations.items[subject.location].function);
}

static void add_row(struct buffer *data, const struct table_layout *layout, size_t row,
                    const struct profile *profile)
{
    const struct table *table = layout->table;
    buffer_add_char(data, '{');
    data_add_id(data_key(data, "function"), function_of(table->rows.items[row], profile));
    data_add_number(data_key(data, "depth"), table->rows.items[row].depth);
    const struct column *loop_number = table_find_column(table, "number");
    if (loop_number)
        data_add_text(data_key(data, "loop"), table_cell(table, row, loop_number).text);
    buffer_add_char(data_key(data, "cells"), '[');
    vector_each(laid, &layout->columns)
        add_cell(data, table, row, laid);
    data_close(data, ']');
    data_close(data, '}');
}

void data_add_table(struct buffer *data, const struct table *table, const struct profile *profile)
{
    SCOPED(table_layout_deinit) struct table_layout layout;
    table_layout_init_whole(&layout, table, (struct fitting){TABLE_WIDTH});
    buffer_add_char(data, '{');
    data_add_text(data_key(data, "footer"), table->footer);
    buffer_add_char(data_key(data, "columns"), '[');
    vector_each(laid, &layout.columns)
        add_column(data, &table->columns.items[laid->index]);
    data_close(data, ']');
    buffer_add_char(data_key(data, "rows"), '[');
    for (size_t row = 0; row < table->rows.count; row++)
        add_row(data, &layout, row, profile);
    data_close(data, ']');
    data_close(data, '}');
}
