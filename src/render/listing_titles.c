// The lines of a listing that sum up: its heading, the titles of loops, and folds.
#include "base/text.h"
#include "code/names/short_name.h"
#include "render/listing_parts.h"
#include "view/listing/findings.h"
#include "view/loop_wording.h"

enum {
    NARROWEST_NAME = 24
};

void line_add_short_name(struct line *line, enum style style, const char *name, size_t width)
{
    SCOPED(arena_deinit) struct arena arena = {0};
    line_add(line, style, shorten_name(name, MAXIMUM(width, NARROWEST_NAME), &arena));
}

static bool shows_doubted_source(const struct listing *listing)
{
    vector_each(row, &listing->rows) {
        if (source_file_is_doubted(row->source))
            return true;
    }
    return false;
}

void listing_draw_whereabouts(struct listing_layout *layout, struct line *line)
{
    const struct listing *listing = layout->listing;
    const struct selection *selection = listing_selection(listing);
    struct source_position position = listing_position(listing);
    if (position.file)
        line_add_format(line, STYLE_SOURCE, "   %s:%u", path_base_name(position.file),
                        position.line);
    if (shows_doubted_source(listing))
        line_add(line, STYLE_NOTE, " (? source may differ)");
    line_add_format(
        line, STYLE_FAINT, "   %s   ",
        path_base_name(profile_image_path(selection->profile, listing->analysis.image_id)));
    double share = cost_share(*listing->totals, selection_total(selection));
    line_add_format(line, style_of_heat(share), "%.1f%%", 100 * share);
    buffer_add_count(layout_scratch(layout), listing->totals->samples, "sample");
    line_add_format(line, STYLE_PLAIN, " of %s, %s", selection->series.items[0].name,
                    buffer_string(&layout->scratch));
    if (listing->analysis.ranking_column)
        line_add_format(line, STYLE_PLAIN, "; %.1f%% with its callees",
                        100 * cost_share(analysis_rank(&listing->analysis, listing->totals),
                                         selection_total(selection)));
}

void listing_draw_heading(struct listing_layout *layout, struct line *line)
{
    const struct listing *listing = layout->listing;
    SCOPED_LINE struct line rest = {line->is_ascii};
    listing_draw_whereabouts(layout, &rest);
    size_t room = layout->width - MINIMUM(layout->width, rest.width);
    if (listing->subject.inlined) {
        const struct profile *profile = listing_selection(listing)->profile;
        line_add_short_name(line, STYLE_TITLE, listing_name(listing), room / 2);
        line_add(line, STYLE_PLAIN, " inlined in ");
        line_add_short_name(line, STYLE_PLAIN,
                            profile_function_label(profile, listing->subject.function),
                            room - MINIMUM(room, line->width));
    } else {
        if (listing->subject.loop)
            line_add_format(line, STYLE_TITLE, "loop %s of ", listing->subject.loop);
        line_add_short_name(line, STYLE_TITLE, listing_name(listing),
                            room - MINIMUM(room, line->width));
    }
    listing_draw_whereabouts(layout, line);
}

static void draw_ratios(const ratio_list *ratios, const struct loop_report *report,
                        struct line *line)
{
    for (size_t i = 0; i < ratios->count; i++) {
        const struct ratio_kind *kind = ratios->items[i].kind;
        double value = report->ratios[i];
        if (value >= 0)
            line_add_format(line, STYLE_PLAIN, "   %s %.2f%s", kind->title,
                            kind->is_share ? 100 * value : value, kind->is_share ? "%" : "");
    }
}

void listing_draw_loop(struct listing_layout *layout, const struct listing_row *row,
                       struct line *line)
{
    const struct listing *listing = layout->listing;
    const struct loop_report *report = &listing->loops.items[row->loop];
    add_loop_number(layout_scratch(layout), &listing->analysis.loops, row->loop);
    if (row->kind == ROW_IN_LOOP) {
        line_add_format(line, STYLE_FAINT, "in loop %s", buffer_string(&layout->scratch));
        return;
    }
    line_add_format(line, STYLE_LOOP, "loop %s", buffer_string(&layout->scratch));
    add_loop_position(layout_scratch(layout), report);
    if (layout->scratch.count)
        line_add_format(line, STYLE_SOURCE, "   %s", buffer_string(&layout->scratch));
    const struct cost *costs = report->costs;
    static const char *const unit_signs[] = {
        [UNIT_PERCENT] = "%", [UNIT_SAMPLES] = "", [UNIT_PERIOD] = "", [UNIT_MILLISECONDS] = " ms"};
    size_t column = listing->analysis.ranking_column;
    const char *unit = unit_signs[layout_unit(layout, column)];
    line_add_format(line, style_of_heat(cost_share(costs[column], listing->totals[column])),
                    "   %s%s", buffer_string(layout_spell_cost(layout, costs[column], column)),
                    unit);
    if (report->loop->inner_count) {
        line_add_format(line, STYLE_PLAIN, ", %s%s outside inner loops",
                        buffer_string(layout_spell_cost(layout, report->own_costs[column], column)),
                        unit);
        if (report->shape != SHAPE_ORDINARY)
            line_add_format(line, STYLE_PLAIN, "   %s", loop_shape_name(report->shape));
    } else {
        add_loop_traits(layout_scratch(layout), report);
        line_add_format(line, STYLE_PLAIN, "   %s", buffer_string(&layout->scratch));
    }
    draw_ratios(&listing->annotator->analyser.ratios, report, line);
    if (report->trips.entries) {
        add_trips(layout_scratch(layout), report->trips);
        line_add_format(line, STYLE_PLAIN, "   %s", buffer_string(&layout->scratch));
        if (!isnan(report->ns_per_iteration))
            line_add_format(line, STYLE_PLAIN, " of %.2f ns", report->ns_per_iteration);
    } else {
        add_loop_pace(layout_scratch(layout), listing, report->header);
        if (layout->scratch.count)
            line_add_format(line, STYLE_PLAIN, "   %s", buffer_string(&layout->scratch));
    }
    add_loop_findings(layout_scratch(layout), listing, report->header);
    if (layout->scratch.count)
        line_add_format(line, STYLE_NOTE, "   %s", buffer_string(&layout->scratch));
}

void listing_draw_fold(struct listing_layout *layout, uint32_t index, struct line *line)
{
    const struct listing *listing = layout->listing;
    bool has_samples = false;
    for (size_t series = 0; series < listing->analysis.width; series++)
        has_samples |= listing_row_costs(listing, index)[series].samples > 0;
    buffer_add_grouped(layout_scratch(layout), listing->rows.items[index].count);
    bool is_of_loop = listing->loop != NO_ID; // the rest of its function may be hot
    line_add_format(line, STYLE_FAINT, "⋯ %s %s%s%s", buffer_string(&layout->scratch),
                    is_of_loop    ? "other "
                    : has_samples ? "cold "
                                  : "",
                    listing->view == VIEW_SOURCE ? "lines" : "instructions",
                    has_samples || is_of_loop ? "" : " without samples");
}
