#include "render/text.h"

#include "code/names/short_name.h"
#include "render/numbers.h"
#include "render/table_layout.h"
#include "view/note_digest.h"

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

static void format_rows(void *layout, struct slice slice, struct output *output)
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
        &layout, table,
        (struct fitting){
            .width = output->terminal.width, .is_ascii = line.is_ascii, .jobs = output->jobs});
    table_draw_titles(&layout, &line);
    output_line(output, &line);
    output_in_slices(output,
                     (struct slicing){.jobs = output->jobs,
                                      .count = table->rows.count,
                                      .slice_size = ROWS_PER_SLICE},
                     format_rows, &layout);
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
    if (page->opening)
        output_text(output, STYLE_TITLE, page->opening);
    if (page->verdict)
        output_text(output, STYLE_NOTE, page->verdict);
    if (page->advice)
        output_text(output, STYLE_FAINT, page->advice);
    if (page->heading)
        output_text(output, STYLE_TITLE, page->heading);
    if (page->subheading)
        output_text(output, STYLE_PLAIN, page->subheading);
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

void render_notes(struct output *output, const struct page *page, bool all)
{
    SCOPED_LINE struct line line = {output->terminal.is_ascii};
    SCOPED_NOTES struct notes digest = digest_notes(&page->notes, page->samples);
    vector_each(note, all ? &page->notes : &digest) {
        draw_note(note, &line);
        output_line(output, &line);
    }
}
