#include "render/gutter.h"

static enum style style_of(const struct arrow *arrow, uint32_t lit_target)
{
    return arrow->target == lit_target ? STYLE_SELECTED : arrow->is_loop ? STYLE_LOOP : STYLE_LABEL;
}

// Whether an arrow that passes a row starts or ends there.
static bool joins(const struct listing *listing, const struct arrow *arrow, uint32_t row)
{
    return row == arrow->target || listing->rows.items[row].target == arrow->target;
}

static const char *corner(const struct arrow *arrow, uint32_t row, bool is_crossed)
{
    if (row == arrow->first)
        return is_crossed ? "┬" : "╭";
    if (row == arrow->last)
        return is_crossed ? "┴" : "╰";
    return is_crossed ? "┼" : "├";
}

void draw_gutter(const struct listing *listing, uint32_t row, uint32_t lit_target,
                 struct line *line)
{
    size_t end = line->width + gutter_width(listing);
    enum style across = STYLE_PLAIN; // of the stroke towards the code, once there is one
    bool has_head = false;
    for (uint32_t lane = listing->lane_count; lane-- > 0;) {
        uint32_t id = listing->rows.items[row].lanes[lane];
        const struct arrow *arrow = id == NO_ID ? NULL : &listing->arrows.items[id];
        if (!arrow) {
            line_add(line, across, across ? "─" : " ");
        } else if (!joins(listing, arrow, row)) {
            line_add(line, style_of(arrow, lit_target), "│");
        } else {
            line_add(line, style_of(arrow, lit_target), corner(arrow, row, across));
            across = MAXIMUM(across, style_of(arrow, lit_target));
            has_head |= row == arrow->target;
        }
        line_add(line, across, across ? "─" : " ");
    }
    if (across)
        line_add(line, across, has_head ? "▶" : "─");
    line_pad_to(line, end);
}
