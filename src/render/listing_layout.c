// The columns that all rows of a listing have: costs, arrows and labels.
#include "render/listing_layout.h"
#include "analysis/instruction_report.h"

#include "base/clock.h"
#include "base/text.h"
#include "render/gutter.h"
#include "render/listing_parts.h"
#include "render/numbers.h"

enum {
    INLINING_INDENT = 4
};

static double share_of(const struct listing_layout *layout, struct cost cost, size_t series)
{
    const struct listing *listing = layout->listing;
    return cost_share(cost, layout_settings(layout)->is_of_whole
                                ? listing_selection(listing)
                                      ->series.items[series % listing->analysis.series_count]
                                      .total
                                : listing->totals[series]);
}

struct buffer *layout_spell_cost(struct listing_layout *layout, struct cost cost, size_t series)
{
    struct buffer *text = layout_scratch(layout);
    enum cost_unit unit = layout_unit(layout, series);
    if (unit == UNIT_PERCENT)
        add_fixed_point(text, 100 * share_of(layout, cost, series),
                        layout_settings(layout)->is_of_whole ? 2 : 1);
    else if (unit == UNIT_MILLISECONDS)
        add_fixed_point(text, (double)cost.period / MILLISECOND, 2);
    else
        buffer_add_grouped(text, unit == UNIT_SAMPLES ? cost.samples : cost.period);
    return text;
}

static struct buffer *spell_label(struct listing_layout *layout, uint32_t row)
{
    struct buffer *text = layout_scratch(layout);
    add_label(text, layout->listing, row);
    buffer_add(text, ":", text->count > 0);
    return text;
}

static struct buffer *spell_arrivals(struct listing_layout *layout, const struct listing_row *row)
{
    struct buffer *text = layout_scratch(layout);
    if (row->kind != ROW_INSTRUCTION || !layout_settings(layout)->shows_arrivals)
        return text;
    const struct arrivals *arrivals = &layout->listing->arrivals[row->instruction];
    if (arrivals->from_above)
        buffer_add_format(text, "↓%u", arrivals->from_above);
    if (arrivals->from_below)
        buffer_add_format(text, "↑%u", arrivals->from_below);
    buffer_add(text, " ", text->count > 0);
    return text;
}

// Another file than the function's own is named.
struct buffer *layout_spell_line(struct listing_layout *layout, const struct listing_row *row)
{
    struct buffer *text = layout_scratch(layout);
    if (row->file && row->file != layout->own_file) {
        buffer_add_string(text, path_base_name(row->file));
        buffer_add_char(text, ':');
    }
    if (row->line)
        buffer_add_decimal(text, row->line);
    return text;
}

static const char runs_title[] = "runs";

// Only where the count differs from the row above, or a block begins. A source line has that of its
// hottest instruction.
static struct buffer *spell_runs(struct listing_layout *layout, const struct listing_row *row)
{
    const struct function_analysis *analysis = &layout->listing->analysis;
    struct buffer *text = layout_scratch(layout);
    bool is_source = layout->listing->view == VIEW_SOURCE;
    uint32_t index = row->instruction;
    if (!analysis->analyser->branches.has_runs || index == NO_ID ||
        row->kind != (is_source ? ROW_SOURCE : ROW_INSTRUCTION))
        return text;
    struct instruction_report report = instruction_report_of(analysis, index);
    if (report.executed && (is_source || !report.runs_with_previous))
        buffer_add_grouped(text, report.executed);
    return text;
}

static void measure_row(struct listing_layout *layout, uint32_t index)
{
    const struct listing *listing = layout->listing;
    const struct listing_row *row = &listing->rows.items[index];
    size_t width = 0;
    if (listing->view != VIEW_SOURCE) {
        width = text_width(buffer_string(spell_arrivals(layout, row)), true);
        width += spell_label(layout, index)->count;
    } else if (row->kind == ROW_SOURCE && row->depth == 0) {
        width = layout_spell_line(layout, row)->count;
        struct bytes text = listing_source_text(row);
        if (leading_blanks(text) < text.size)
            layout->indent = MINIMUM(layout->indent, leading_blanks(text));
    }
    layout->label_width = MAXIMUM(layout->label_width, width);
    if (spell_runs(layout, row)->count)
        layout->runs_width =
            MAXIMUM(layout->runs_width, 1 + MAXIMUM(layout->scratch.count, strlen(runs_title)));
}

void listing_layout_init(struct listing_layout *layout, const struct listing *listing, size_t width)
{
    *layout = (struct listing_layout){.listing = listing,
                                      .width = width,
                                      .indent = SIZE_MAX,
                                      .own_file = listing_position(listing).file,
                                      .highlight = NO_HIGHLIGHT};
    for (size_t series = 0; series < listing->analysis.width; series++)
        layout->cost_width = MAXIMUM(
            layout->cost_width, layout_spell_cost(layout, listing->totals[series], series)->count);
    for (uint32_t row = 0; row < listing->rows.count; row++)
        measure_row(layout, row);
}

void listing_layout_deinit(struct listing_layout *layout)
{
    spelling_deinit(&layout->spelling);
    buffer_deinit(&layout->scratch);
}

static const char *series_title(const struct listing *listing, size_t series)
{
    if (series == listing->analysis.series_count)
        return "total";
    return listing_count_columns(listing, listing->analysis.series_count) == 1
               ? "self"
               : listing_selection(listing)->series.items[series].name;
}

static bool has_titles(const struct listing_layout *layout)
{
    const struct listing *listing = layout->listing;
    return listing_count_columns(listing, listing->analysis.width) > 1 || layout->runs_width;
}

// Where a series' column ends, given where the one before it does.
static size_t column_end(const struct listing_layout *layout, size_t series, size_t start)
{
    const struct listing *listing = layout->listing;
    size_t title_width = has_titles(layout) ? strlen(series_title(listing, series)) : 0;
    return start + 1 + MAXIMUM(layout->cost_width, title_width);
}

void listing_draw_titles(struct listing_layout *layout, struct line *line)
{
    size_t end = 0;
    for (size_t series = 0; has_titles(layout) && series < layout->listing->analysis.width;
         series++) {
        if (!listing_shows_column(layout->listing, series))
            continue;
        end = column_end(layout, series, end);
        buffer_add_string(layout_scratch(layout), series_title(layout->listing, series));
        line_add_flush_right(line, STYLE_TITLE, &layout->scratch, end);
    }
    buffer_add_string(layout_scratch(layout), runs_title);
    if (layout->runs_width)
        line_add_flush_right(line, STYLE_TITLE, &layout->scratch, end + layout->runs_width);
}

void listing_draw_costs(struct listing_layout *layout, uint32_t row, struct line *line)
{
    const struct listing *listing = layout->listing;
    size_t end = 0;
    for (size_t series = 0; series < listing->analysis.width; series++) {
        if (!listing_shows_column(listing, series))
            continue;
        struct cost cost = listing_row_costs(listing, row)[series];
        end = column_end(layout, series, end);
        if (cost.samples)
            line_add_flush_right(line, style_of_heat(cost_share(cost, listing->totals[series])),
                                 layout_spell_cost(layout, cost, series), end);
    }
    end += layout->runs_width;
    if (spell_runs(layout, &listing->rows.items[row])->count)
        line_add_flush_right(line, STYLE_FAINT, &layout->scratch, end);
    line_pad_to(line, end + 1);
}

static void draw_label(struct listing_layout *layout, uint32_t index, struct line *line)
{
    const struct listing_row *row = &layout->listing->rows.items[index];
    size_t end = line->width + layout->label_width;
    line_add(line, STYLE_FAINT, buffer_string(spell_arrivals(layout, row)));
    enum style style = index == layout->highlight.target ? STYLE_SELECTED
                       : row->label == NO_ID             ? STYLE_FAINT
                                                         : STYLE_LABEL;
    line_add_flush_right(line, style, spell_label(layout, index), end);
    line_add(line, STYLE_PLAIN, " ");
}

void listing_draw_content(struct listing_layout *layout, uint32_t row, struct line *line)
{
    const struct listing *listing = layout->listing;
    const struct listing_row *own = &listing->rows.items[row];
    if (listing->view != VIEW_SOURCE)
        draw_label(layout, row, line);
    else if (own->depth > 0 || own->kind != ROW_SOURCE)
        line_pad_to(line, line->width + layout->label_width + 2);
    for (uint32_t level = 0; level < own->depth; level++) {
        line_add(line, STYLE_FAINT, "│");
        line_pad_to(line, line->width + INLINING_INDENT - 1);
    }
    switch (own->kind) {
    case ROW_INSTRUCTION: listing_draw_instruction(layout, row, line); break;
    case ROW_FOLD: listing_draw_fold(layout, row, line); break;
    case ROW_SOURCE: listing_draw_source(layout, own, line); break;
    case ROW_LOOP:
    case ROW_IN_LOOP: listing_draw_loop(layout, own, line); break;
    case ROW_PART: line_add_short_name(line, STYLE_NAME, own->title, layout->width / 2); break;
    case ROW_GAP: break;
    }
}

void listing_draw_row(struct listing_layout *layout, uint32_t row, struct line *line)
{
    listing_draw_costs(layout, row, line);
    draw_gutter(layout->listing, row, &layout->highlight, layout->has_spare_lane, line);
    listing_draw_content(layout, row, line);
}

static void spell_rows(void *measured, struct slice slice, struct output *output)
{
    SCOPED_LINE struct line line = {output->terminal.is_ascii};
    SCOPED(listing_layout_deinit) struct listing_layout layout = *(struct listing_layout *)measured;
    layout.spelling = (struct spelling){0};
    layout.scratch = (struct buffer){0};
    for (size_t row = slice.first; row < slice.end; row++) {
        listing_draw_row(&layout, row, &line);
        output_line(output, &line);
    }
}

void render_listing(struct output *output, const struct listing *listing)
{
    SCOPED_LINE struct line line = {output->terminal.is_ascii};
    SCOPED(listing_layout_deinit) struct listing_layout layout;
    listing_layout_init(&layout, listing, output->terminal.width);
    layout.clips_source = output->terminal.height > 0;
    listing_draw_heading(&layout, &line);
    output_line(output, &line);
    listing_draw_titles(&layout, &line);
    output_line(output, &line);
    output_in_slices(output,
                     (struct slicing){.jobs = output->jobs,
                                      .count = listing->rows.count,
                                      .slice_size = ROWS_PER_SLICE},
                     spell_rows, &layout);
}
