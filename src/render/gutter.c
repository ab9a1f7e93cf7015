#include "render/gutter.h"

// What one lane holds in one row.
struct crossing {
    const struct arrow *arrow; // or NULL
    bool joins;                // a branch or the target is here
    enum style style, style_across;
};

static bool is_between(uint32_t row, uint32_t a, uint32_t b)
{
    return row >= MINIMUM(a, b) && row <= MAXIMUM(a, b);
}

// Several branches share an arrow, of which only the way of the chosen one lights up.
static struct crossing lane_crossing(const struct listing *listing, uint32_t row, uint32_t lane,
                                     const struct highlight *highlight)
{
    uint32_t id = listing->rows.items[row].lanes[lane], source = highlight->source;
    if (id == NO_ID)
        return (struct crossing){0};
    const struct arrow *arrow = &listing->arrows.items[id];
    bool is_lit = arrow->target == highlight->target &&
                  (source == NO_ID || (is_between(source, arrow->first, arrow->last) &&
                                       is_between(row, source, arrow->target)));
    bool is_lit_end =
        is_lit && (row == arrow->target || highlight_has_branch(highlight, listing, row));
    enum style style = arrow->is_loop ? STYLE_LOOP : STYLE_LABEL;
    return (struct crossing){.arrow = arrow,
                             .joins = row == arrow->target ||
                                      listing->rows.items[row].target == arrow->target,
                             .style = is_lit ? STYLE_SELECTED : style,
                             .style_across = is_lit_end ? STYLE_SELECTED : style};
}

static struct crossing spare_crossing(const struct listing *listing, uint32_t row,
                                      const struct arrow *spare, const struct highlight *highlight)
{
    if (spare->first == spare->last || !is_between(row, spare->first, spare->last))
        return (struct crossing){0};
    return (struct crossing){.arrow = spare,
                             .joins = row == spare->target ||
                                      highlight_has_branch(highlight, listing, row),
                             .style = STYLE_SELECTED,
                             .style_across = STYLE_SELECTED};
}

static const char *corner(const struct arrow *arrow, uint32_t row, bool is_crossed)
{
    if (row == arrow->first)
        return is_crossed ? "┬" : "╭";
    if (row == arrow->last)
        return is_crossed ? "┴" : "╰";
    return is_crossed ? "┼" : "├";
}

void draw_gutter(const struct listing *listing, uint32_t row, const struct highlight *highlight,
                 bool has_spare_lane, struct line *line)
{
    uint32_t lane_count = listing->lane_count + has_spare_lane;
    size_t start = line->width, end = start + (lane_count ? 2 * lane_count + 2 : 0);
    struct arrow spare = {
        .target = highlight->target, .first = highlight->first, .last = highlight->last};
    enum style across = STYLE_PLAIN; // of the stroke towards the code, once there is one
    bool has_head = false;
    for (uint32_t lane = lane_count; lane-- > 0;) {
        struct crossing here = lane < has_spare_lane
                                   ? spare_crossing(listing, row, &spare, highlight)
                                   : lane_crossing(listing, row, lane - has_spare_lane, highlight);
        if (!here.arrow && !across)
            continue;
        line_pad_to(line, start + 2 * (lane_count - 1 - lane));
        if (!here.arrow) {
            line_add_glyph(line, across, "─");
        } else if (!here.joins) {
            line_add_glyph(line, here.style, "│");
        } else {
            line_add_glyph(line, here.style, corner(here.arrow, row, across));
            across = MAXIMUM(across, here.style_across);
            has_head |= row == here.arrow->target;
        }
        if (across)
            line_add_glyph(line, across, "─");
    }
    if (across)
        line_add_glyph(line, across, has_head ? "▶" : "─");
    line_pad_to(line, end);
}
