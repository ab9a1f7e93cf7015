#include "render/text.h"

#include "base/string_pool.h"
#include "base/text.h"
#include "code/short_name.h"
#include "render/numbers.h"
#include "render/table_layout.h"

static void render_form(struct output *output, const struct table *table, size_t row)
{
    SCOPED_LINE struct line line = {output->terminal.is_ascii};
    SCOPED_BUFFER struct buffer number = {0};
    size_t width = 0;
    vector_each(column, &table->columns)
        width = MAXIMUM(width, column->title ? strlen(column->title) : 0);
    vector_each(column, &table->columns) {
        union cell cell = table_cell(table, row, column);
        if (!column->title || cell_is_empty(column->type, cell))
            continue;
        line_add(&line, STYLE_TITLE, column->title);
        line_pad_to(&line, width + COLUMN_GAP);
        number.count = 0;
        if (!cell_is_text(column->type))
            add_number_for_readers(&number, column->type, cell);
        line_add(&line, STYLE_PLAIN, number.count ? buffer_string(&number) : cell.text);
        output_line(output, &line);
    }
}

static void spell_rows(void *layout, struct slice slice, struct output *output)
{
    SCOPED_LINE struct line line = {output->terminal.is_ascii};
    for (size_t row = slice.first; row < slice.end; row++) {
        table_draw_row(layout, row, &line);
        output_line(output, &line);
    }
}

static void render_rows(struct output *output, const struct table *table)
{
    SCOPED_LINE struct line line = {output->terminal.is_ascii};
    SCOPED(table_layout_deinit) struct table_layout layout;
    (output->terminal.height ? table_layout_init : table_layout_init_whole)(
        &layout, table, (struct fitting){output->terminal.width, line.is_ascii, output->jobs});
    table_draw_titles(&layout, &line);
    output_line(output, &line);
    output_in_slices(output, (struct slicing){output->jobs, table->rows.count, ROWS_PER_SLICE},
                     spell_rows, &layout);
}

static void render_title(struct output *output, const struct table *table)
{
    SCOPED(arena_deinit) struct arena arena = {0};
    const char *title = table->title;
    if (table->is_titled_by_symbol)
        shorten_names(&title, 1,
                      (struct fitting){output->terminal.width, output->terminal.is_ascii}, &arena);
    output_text(output, STYLE_TITLE, title);
}

static void render_table(struct output *output, const struct table *table)
{
    if (table->title)
        render_title(output, table);
    for (size_t row = 0; table->is_form && row < table->rows.count; row++) {
        buffer_add_string(&output->buffer, row ? "\n" : "");
        render_form(output, table, row);
    }
    if (!table->is_form && table->rows.count)
        render_rows(output, table);
    if (table->footer)
        output_text(output, STYLE_FAINT, table->footer);
}

void render_text(struct output *output, const struct page *page)
{
    bool is_first = !page->heading;
    if (page->heading)
        output_text(output, STYLE_TITLE, page->heading);
    vector_each(table, &page->tables) {
        if (!(*table)->rows.count && !(*table)->footer)
            continue;
        buffer_add_string(&output->buffer, is_first ? "" : "\n");
        render_table(output, *table);
        is_first = false;
    }
}

static void draw_note(const struct note *note, struct line *line)
{
    line_add(line, STYLE_NOTE, "note: ");
    line_add(line, STYLE_PLAIN, note->message);
    if (!note->samples)
        return;
    SCOPED_BUFFER struct buffer count = {0};
    buffer_add_count(&count, note->samples, "sample");
    line_add_format(line, STYLE_FAINT, " (%s)", buffer_string(&count));
}

// Nearly every recording has a few samples in some library without symbols, or in an exec. Tables
// show them as such anyway.
static bool is_trifle(const struct note *note, uint64_t all_samples)
{
    enum {
        ONE_IN = 200
    };
    return note->samples && note->samples < all_samples / ONE_IN &&
           (text_equals(note->code, NOTE_UNNAMED_CODE) ||
            text_equals(note->code, NOTE_CUT_STACKS) ||
            text_equals(note->code, NOTE_MISSING_CALLERS) ||
            text_equals(note->code, NOTE_CHANGED_CODE));
}

void render_notes(struct output *output, const struct page *page, bool all)
{
    enum {
        MOST_OF_A_CODE = 3
    };
    SCOPED_LINE struct line line = {output->terminal.is_ascii};
    SCOPED(string_pool_deinit) struct string_pool codes = {0};
    SCOPED_MAP MAP(struct {
        const char *key;
        size_t count, shown;
        uint64_t samples_of_rest;
    }) kinds = {0};
    SCOPED_VECTOR VECTOR(const struct note *) shown = {0};
    vector_each(note, &page->notes) {
        if (!all && is_trifle(note, page->samples))
            continue;
        __auto_type kind = map_entry(&kinds, string_pool_add_string(&codes, note->code));
        if (++kind->count <= MOST_OF_A_CODE || all)
            vector_push(&shown, note);
        else
            kind->samples_of_rest = saturating_add(kind->samples_of_rest, note->samples);
    }
    vector_each(note, &shown) {
        draw_note(*note, &line);
        output_line(output, &line);
        __auto_type kind = map_entry(&kinds, string_pool_add_string(&codes, (*note)->code));
        if (all || ++kind->shown < MOST_OF_A_CODE || kind->count == kind->shown)
            continue;
        SCOPED_FREE char *message = string_format("%zu more like these; --format json lists them",
                                                  kind->count - kind->shown);
        draw_note(&(struct note){.message = message, .samples = kind->samples_of_rest}, &line);
        output_line(output, &line);
    }
}
