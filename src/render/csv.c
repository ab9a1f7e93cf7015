#include "render/csv.h"

#include "base/utf8.h"
#include "render/numbers.h"

static void add_text(struct buffer *buffer, const char *text)
{
    bool is_quoted = text[strcspn(text, ",\"\n")];
    buffer_add(buffer, "\"", is_quoted);
    // A spreadsheet would run these as formulas.
    buffer_add(buffer, "'", *text && strchr("=+-@", *text));
    for (const char *end = text + strlen(text); text < end;) {
        size_t plain = plain_length_without(text, end - text, '"', '"');
        buffer_add(buffer, text, plain);
        text += plain;
        if (text == end)
            break;
        uint32_t character = utf8_next(&text, end);
        buffer_add(buffer, "\"", character == '"');
        if (character != '\n' && character_is_control(character))
            utf8_add_escaped(buffer, character);
        else
            utf8_add(buffer, character);
    }
    buffer_add(buffer, "\"", is_quoted);
}

static bool is_flat(const struct column *column)
{
    return column->field && column->type != CELL_TABLE;
}

// The first table that a row holds, or NULL.
static const struct table *inner_table(const struct table *table, size_t row)
{
    for (size_t i = 0; i < table->columns.count && row < table->rows.count; i++) {
        if (table->columns.items[i].type == CELL_TABLE)
            return table_row(table, row)[i].table;
    }
    return NULL;
}

// The tables whose columns make up a line, outermost first.
typedef VECTOR(const struct table *) level_list;

static void find_levels(const struct table *table, size_t depth, level_list *levels)
{
    if (depth == levels->count)
        vector_push(levels, table);
    for (size_t row = 0; inner_table(table, row); row++)
        find_levels(inner_table(table, row), depth + 1, levels);
}

static bool has_field_below(const level_list *levels, size_t depth, const char *field)
{
    while (++depth < levels->count) {
        const struct column *column = table_find_column(levels->items[depth], field);
        if (column && is_flat(column))
            return true;
    }
    return false;
}

// An outer field that an inner table has too is told apart as "functions.samples". Gives the number
// of fields.
static size_t add_header(struct buffer *buffer, const struct table *table)
{
    SCOPED_VECTOR level_list levels = {0};
    find_levels(table, 0, &levels);
    size_t count = 0;
    vector_each(level, &levels) {
        vector_each(column, &(*level)->columns) {
            if (!is_flat(column))
                continue;
            buffer_add(buffer, ",", count++ > 0);
            if (has_field_below(&levels, vector_index(&levels, level), column->field))
                buffer_add_format(buffer, "%s.", (*level)->field);
            add_text(buffer, column->field);
        }
    }
    buffer_add_char(buffer, '\n');
    return count;
}

struct rows {
    const struct table *table;
    struct buffer outer_fields; // with which each line begins
    size_t field_count;         // after those
};

static void format_rows(void *context, struct slice slice, struct output *output)
{
    const struct rows *rows = context;
    const struct table *table = rows->table;
    size_t inner_field_count = rows->field_count;
    vector_each(column, &table->columns)
        inner_field_count -= is_flat(column);
    SCOPED_BUFFER struct buffer line = {0};
    for (size_t row = slice.first; row < slice.end; row++) {
        line.count = 0;
        buffer_add(&line, rows->outer_fields.items, rows->outer_fields.count);
        vector_each(column, &table->columns) {
            union cell cell = table_cell(table, row, column);
            if (!is_flat(column))
                continue;
            if (cell_is_text(column->type))
                add_text(&line, cell.text ? cell.text : "");
            else if (!cell_is_empty(column->type, cell))
                add_number_for_programs(&line, column->type, cell);
            buffer_add_char(&line, ',');
        }
        const struct table *inner = inner_table(table, row);
        if (inner && inner->rows.count) {
            output_in_slices(
                output,
                (struct slicing){
                    .jobs = output->jobs, .count = inner->rows.count, .slice_size = ROWS_PER_SLICE},
                format_rows,
                &(struct rows){
                    .table = inner, .outer_fields = line, .field_count = inner_field_count});
            continue;
        }
        buffer_add(&output->buffer, buffer_string(&line), line.count - 1);
        buffer_add_repeated(&output->buffer, ',', inner_field_count);
        buffer_add_char(&output->buffer, '\n');
        output_flush_if_full(output);
    }
}

void render_csv(struct output *output, const struct page *page)
{
    const struct table *table = page->tables.items[page->main_table];
    struct rows rows = {table, .field_count = add_header(&output->buffer, table)};
    size_t slice_size = table->next_batch ? BATCH_ROWS_PER_SLICE : ROWS_PER_SLICE;
    do
        output_in_slices(output,
                         (struct slicing){.jobs = output->jobs,
                                          .count = table->rows.count,
                                          .slice_size = slice_size},
                         format_rows, &rows);
    while (!output->failure && table->next_batch && table->next_batch(table->source));
}
