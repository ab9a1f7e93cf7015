#include "render/listing_layout.h"

#include "base/text.h"
#include "code/short_name.h"
#include "render/gutter.h"
#include "render/numbers.h"
#include "view/loop_facts.h"

enum {
    MNEMONIC_WIDTH = 7,
    REMARK_COLUMN = 36, // counted from the mnemonic
    INLINING_INDENT = 4,
    NARROWEST_NAME = 40
};

static const struct listing_settings *settings_of(const struct listing_layout *layout)
{
    return &layout->listing->annotator->settings;
}

static struct buffer *cleared(struct listing_layout *layout)
{
    layout->scratch.count = 0;
    return &layout->scratch;
}

static double share_of(const struct listing_layout *layout, struct cost cost, size_t series)
{
    const struct listing *listing = layout->listing;
    return cost_share(
        cost,
        settings_of(layout)->is_of_whole
            ? listing_selection(listing)->series.items[series % listing->study.series_count].total
            : listing->totals[series]);
}

static struct buffer *spell_cost(struct listing_layout *layout, struct cost cost, size_t series)
{
    struct buffer *text = cleared(layout);
    if (settings_of(layout)->unit == UNIT_PERCENT)
        add_fixed_point(text, 100 * share_of(layout, cost, series),
                        settings_of(layout)->is_of_whole ? 2 : 1);
    else
        buffer_add_grouped(text,
                           settings_of(layout)->unit == UNIT_SAMPLES ? cost.samples : cost.period);
    return text;
}

static struct buffer *spell_label(struct listing_layout *layout, uint32_t row)
{
    struct buffer *text = cleared(layout);
    add_label(text, layout->listing, row);
    buffer_add(text, ":", text->count > 0);
    return text;
}

static struct buffer *spell_arrivals(struct listing_layout *layout, const struct listing_row *row)
{
    struct buffer *text = cleared(layout);
    if (row->kind != ROW_INSTRUCTION || !settings_of(layout)->shows_arrivals)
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
static struct buffer *spell_line(struct listing_layout *layout, const struct listing_row *row)
{
    struct buffer *text = cleared(layout);
    if (row->file && row->file != layout->own_file) {
        buffer_add_string(text, path_base_name(row->file));
        buffer_add_char(text, ':');
    }
    if (row->line)
        buffer_add_decimal(text, row->line);
    return text;
}

static size_t leading_blanks(struct bytes text)
{
    size_t count = 0;
    while (count < text.size && (text.data[count] == ' ' || text.data[count] == '\t'))
        count++;
    return count;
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
        width = spell_line(layout, row)->count;
        struct bytes text = listing_source_text(listing, row);
        if (leading_blanks(text) < text.size)
            layout->indent = MINIMUM(layout->indent, leading_blanks(text));
    }
    layout->label_width = MAXIMUM(layout->label_width, width);
}

void listing_layout_init(struct listing_layout *layout, const struct listing *listing, size_t width)
{
    *layout = (struct listing_layout){listing, width, .indent = SIZE_MAX,
                                      .own_file = listing_position(listing).file,
                                      .spotlight = NO_SPOTLIGHT};
    for (size_t series = 0; series < listing->study.width; series++)
        layout->cost_width =
            MAXIMUM(layout->cost_width, spell_cost(layout, listing->totals[series], series)->count);
    for (uint32_t row = 0; row < listing->rows.count; row++)
        measure_row(layout, row);
}

void listing_layout_deinit(struct listing_layout *layout)
{
    spelling_deinit(&layout->spelling);
    buffer_deinit(&layout->scratch);
}

static void add_short_name(struct line *line, enum style style, const char *name, size_t width)
{
    SCOPED(arena_deinit) struct arena arena = {0};
    shorten_names(&name, 1, MAXIMUM(width, NARROWEST_NAME), "…", &arena);
    line_add(line, style, name);
}

void listing_draw_heading(struct listing_layout *layout, struct line *line)
{
    const struct listing *listing = layout->listing;
    const struct selection *selection = listing_selection(listing);
    add_short_name(line, STYLE_TITLE, listing_name(listing), layout->width / 2);
    if (listing->subject.inlined) {
        line_add(line, STYLE_PLAIN, " inlined in ");
        add_short_name(line, STYLE_PLAIN,
                       profile_function_label(selection->profile, listing->subject.function), 0);
    }
    struct source_position position = listing_position(listing);
    if (position.file)
        line_add_format(line, STYLE_SOURCE, "   %s:%u", path_base_name(position.file),
                        position.line);
    line_add_format(
        line, STYLE_FAINT, "   %s   ",
        path_base_name(profile_image_path(selection->profile, listing->study.image_id)));
    double share = cost_share(*listing->totals, selection_total(selection));
    line_add_format(line, style_of_heat(share), "%.1f%%", 100 * share);
    buffer_add_grouped(cleared(layout), listing->totals->samples);
    line_add_format(line, STYLE_PLAIN, " of %s, %s sample%s", selection->series.items[0].name,
                    buffer_string(&layout->scratch), listing->totals->samples == 1 ? "" : "s");
    if (listing->study.ranking_column)
        line_add_format(line, STYLE_PLAIN, "; %.1f%% with its callees",
                        100 * cost_share(study_rank(&listing->study, listing->totals),
                                         selection_total(selection)));
}

static const char *series_title(const struct listing *listing, size_t series)
{
    if (series == listing->study.series_count)
        return "total";
    return listing->study.series_count == 1 ? "self"
                                            : listing_selection(listing)->series.items[series].name;
}

// Where a series' column ends, given where the one before it does.
static size_t column_end(const struct listing_layout *layout, size_t series, size_t start)
{
    const struct listing *listing = layout->listing;
    size_t title_width = listing->study.width > 1 ? strlen(series_title(listing, series)) : 0;
    return start + 1 + MAXIMUM(layout->cost_width, title_width);
}

void listing_draw_titles(struct listing_layout *layout, struct line *line)
{
    for (size_t series = 0, end = 0;
         layout->listing->study.width > 1 && series < layout->listing->study.width; series++) {
        end = column_end(layout, series, end);
        buffer_add_string(cleared(layout), series_title(layout->listing, series));
        line_add_flush_right(line, STYLE_TITLE, &layout->scratch, end);
    }
}

static void draw_costs(struct listing_layout *layout, uint32_t row, struct line *line)
{
    const struct listing *listing = layout->listing;
    size_t end = 0;
    for (size_t series = 0; series < listing->study.width; series++) {
        struct cost cost = listing_row_costs(listing, row)[series];
        end = column_end(layout, series, end);
        if (cost.samples)
            line_add_flush_right(line, style_of_heat(cost_share(cost, listing->totals[series])),
                                 spell_cost(layout, cost, series), end);
    }
    line_pad_to(line, end + 1);
}

static void draw_label(struct listing_layout *layout, uint32_t index, struct line *line)
{
    const struct listing_row *row = &layout->listing->rows.items[index];
    size_t end = line->width + layout->label_width;
    line_add(line, STYLE_FAINT, buffer_string(spell_arrivals(layout, row)));
    enum style style = index == layout->spotlight.target ? STYLE_SELECTED
                       : row->label == NO_ID             ? STYLE_FAINT
                                                         : STYLE_LABEL;
    line_add_flush_right(line, style, spell_label(layout, index), end);
    line_add(line, STYLE_PLAIN, " ");
}

static enum style branch_style(const struct listing_layout *layout, uint32_t row)
{
    if (spotlight_has_branch(&layout->spotlight, layout->listing, row))
        return STYLE_SELECTED;
    return listing_row_repeats(layout->listing, row) ? STYLE_LOOP : STYLE_LABEL;
}

static const char *direction_mark(const struct listing *listing, uint32_t index)
{
    const struct listing_row *row = &listing->rows.items[index];
    enum flow flow = listing->study.graph.instructions.items[row->instruction].flow;
    if (row->target != NO_ID)
        return row->target > index ? "↓" : "↑";
    return flow == FLOW_RETURN ? "←" : flow == FLOW_JUMP || flow == FLOW_CONDITIONAL ? "→" : " ";
}

static void draw_remarks(struct listing_layout *layout, const struct listing_row *row,
                         size_t column, struct line *line)
{
    struct spelling *spelling = &layout->spelling;
    if (!row->line && !spelling->remark.count && !spelling->skid_cause)
        return;
    line_pad_to(line, MAXIMUM(column, line->width + 2));
    line_add(line, STYLE_FAINT, "#");
    if (row->line)
        line_add_format(line, STYLE_FAINT, " %s%s%s", row->file == layout->own_file ? "line " : "",
                        buffer_string(spell_line(layout, row)),
                        spelling->remark.count || spelling->skid_cause ? ";" : "");
    if (spelling->remark.count)
        line_add_format(line, STYLE_FAINT, " %s%s", buffer_string(&spelling->remark),
                        spelling->skid_cause ? ";" : "");
    if (spelling->skid_cause)
        line_add_format(line, STYLE_NOTE, " likely from the %s above", spelling->skid_cause);
}

static void draw_instruction(struct listing_layout *layout, uint32_t row, struct line *line)
{
    const struct listing *listing = layout->listing;
    struct spelling *spelling = &layout->spelling;
    spell_row(listing, row, spelling);
    line_add(line, branch_style(layout, row), direction_mark(listing, row));
    line_add(line, STYLE_PLAIN, " ");

    const struct instruction_text *text = &spelling->text;
    size_t start = line->width, operands = MINIMUM(text->mnemonic_length + 1U, text->length);
    double share = cost_share(study_rank(&listing->study, listing_row_costs(listing, row)),
                              study_rank(&listing->study, listing->totals));
    enum style style = style_of_heat(share) == STYLE_HOT ? STYLE_TITLE : STYLE_PLAIN;
    line_add_bytes(line, style, text->text, text->mnemonic_length);
    line_pad_to(line, MAXIMUM(start + MNEMONIC_WIDTH, line->width + 1));
    if (spelling->address.count && text->address_start >= operands) {
        line_add_bytes(line, style, text->text + operands, text->address_start - operands);
        line_add(line, spelling->address_is_label ? branch_style(layout, row) : STYLE_NAME,
                 buffer_string(&spelling->address));
        operands = text->address_start + text->address_length;
    }
    line_add_bytes(line, style, text->text + operands, text->length - operands);
    draw_remarks(layout, &listing->rows.items[row], start + REMARK_COLUMN, line);
}

static void draw_source(struct listing_layout *layout, const struct listing_row *row,
                        struct line *line)
{
    struct bytes text = listing_source_text(layout->listing, row);
    bool keeps_shape = layout->listing->view == VIEW_SOURCE && row->depth == 0;
    line_add_flush_right(line, STYLE_FAINT, spell_line(layout, row),
                         line->width + (keeps_shape ? layout->label_width : 0));
    line_add(line, STYLE_PLAIN, "  ");
    text = bytes_from(text, keeps_shape ? layout->indent : leading_blanks(text));
    line_add_bytes(line, keeps_shape ? STYLE_PLAIN : STYLE_SOURCE, (const char *)text.data,
                   MINIMUM(text.size, 4 * layout->width));
    if (!row->line)
        line_add(line, STYLE_FAINT, "(code that belongs to no line)");
    if (row->hint) {
        line_add(line, STYLE_FAINT, "   # ");
        line_add(line, STYLE_NOTE, row->hint);
    } else if (row->title) {
        line_add(line, STYLE_FAINT, "   # inlines ");
        add_short_name(line, STYLE_FAINT, row->title, 0);
    }
}

static void draw_ratios(const struct listing *listing, const struct cost *costs, struct line *line)
{
    for (size_t i = 0; i < cost_ratio_count; i++) {
        const struct cost_ratio *ratio = &cost_ratios[i];
        double value = cost_ratio_of(ratio, listing_selection(listing), costs);
        if (value >= 0 && cost_ratio_applies(ratio, listing_selection(listing)))
            line_add_format(line, STYLE_PLAIN, "   %s %.2f%s", ratio->title,
                            ratio->is_share ? 100 * value : value, ratio->is_share ? "%" : "");
    }
}

static void draw_loop(struct listing_layout *layout, const struct listing_row *row,
                      struct line *line)
{
    const struct listing *listing = layout->listing;
    const struct loop *loop = &listing->study.loops.loops.items[row->loop];
    add_loop_number(cleared(layout), &listing->study.loops, row->loop);
    if (row->kind == ROW_IN_LOOP) {
        line_add_format(line, STYLE_FAINT, "in loop %s", buffer_string(&layout->scratch));
        return;
    }
    line_add_format(line, STYLE_LOOP, "loop %s", buffer_string(&layout->scratch));
    add_loop_place(cleared(layout), loop);
    if (layout->scratch.count)
        line_add_format(line, STYLE_SOURCE, "   %s", buffer_string(&layout->scratch));
    const struct cost *costs = &listing->loop_costs[row->loop * listing->study.width];
    const char *unit = settings_of(layout)->unit == UNIT_PERCENT ? "%" : "";
    size_t column = listing->study.ranking_column;
    line_add_format(line, style_of_heat(cost_share(costs[column], listing->totals[column])),
                    "   %s%s", buffer_string(spell_cost(layout, costs[column], column)), unit);
    if (loop->inner_count) {
        struct cost own = listing->loop_own_costs[row->loop * listing->study.width + column];
        own = own.samples > costs[column].samples ? costs[column] : own;
        line_add_format(line, STYLE_PLAIN, ", %s%s outside inner loops",
                        buffer_string(spell_cost(layout, own, column)), unit);
    } else {
        add_loop_traits(cleared(layout), loop);
        line_add_format(line, STYLE_PLAIN, "   %s", buffer_string(&layout->scratch));
    }
    line_add(line, STYLE_PLAIN, loop->inner_count && loop->is_irreducible ? "   irreducible" : "");
    draw_ratios(listing, costs, line);
}

static void draw_fold(struct listing_layout *layout, uint32_t index, struct line *line)
{
    const struct listing *listing = layout->listing;
    bool has_samples = false;
    for (size_t series = 0; series < listing->study.width; series++)
        has_samples |= listing_row_costs(listing, index)[series].samples > 0;
    buffer_add_grouped(cleared(layout), listing->rows.items[index].count);
    line_add_format(line, STYLE_FAINT, "⋯ %s %s%s%s", buffer_string(&layout->scratch),
                    has_samples ? "cold " : "",
                    listing->view == VIEW_SOURCE ? "lines" : "instructions",
                    has_samples ? "" : " without samples");
}

void listing_draw_row(struct listing_layout *layout, uint32_t row, struct line *line)
{
    const struct listing *listing = layout->listing;
    const struct listing_row *own = &listing->rows.items[row];
    draw_costs(layout, row, line);
    draw_gutter(listing, row, &layout->spotlight, layout->has_spare_lane, line);
    if (listing->view != VIEW_SOURCE)
        draw_label(layout, row, line);
    else if (own->depth > 0 || own->kind != ROW_SOURCE)
        line_pad_to(line, line->width + layout->label_width + 2);
    for (uint32_t level = 0; level < own->depth; level++) {
        line_add(line, STYLE_FAINT, "│");
        line_pad_to(line, line->width + INLINING_INDENT - 1);
    }
    switch (own->kind) {
    case ROW_INSTRUCTION: draw_instruction(layout, row, line); break;
    case ROW_FOLD: draw_fold(layout, row, line); break;
    case ROW_SOURCE: draw_source(layout, own, line); break;
    case ROW_LOOP:
    case ROW_IN_LOOP: draw_loop(layout, own, line); break;
    case ROW_PART: add_short_name(line, STYLE_NAME, own->title, layout->width / 2); break;
    case ROW_GAP: break;
    }
}

void render_listing(struct output *output, const struct listing *listing)
{
    SCOPED_LINE struct line line = {output->terminal.is_ascii};
    SCOPED(listing_layout_deinit) struct listing_layout layout;
    listing_layout_init(&layout, listing, output->terminal.width);
    listing_draw_heading(&layout, &line);
    output_line(output, &line);
    listing_draw_titles(&layout, &line);
    output_line(output, &line);
    for (uint32_t row = 0; row < listing->rows.count; row++) {
        listing_draw_row(&layout, row, &line);
        output_line(output, &line);
    }
}
