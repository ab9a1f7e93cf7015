// What the files that draw a listing share. Others use listing_layout.h.
#pragma once

#include "render/listing_layout.h"

static inline const struct listing_settings *layout_settings(const struct listing_layout *layout)
{
    return &layout->listing->annotator->settings;
}

static inline enum cost_unit layout_unit(const struct listing_layout *layout, size_t column)
{
    const struct listing *listing = layout->listing;
    const struct series *series =
        &listing_selection(listing)->series.items[column % listing->analysis.series_count];
    enum cost_unit unit = layout_settings(layout)->unit;
    return unit == UNIT_MILLISECONDS && !event_is_clock(series->event) ? UNIT_PERCENT : unit;
}

static inline struct buffer *layout_scratch(struct listing_layout *layout)
{
    layout->scratch.count = 0;
    return &layout->scratch;
}

static inline size_t leading_blanks(struct bytes text)
{
    size_t count = 0;
    while (count < text.size && (text.data[count] == ' ' || text.data[count] == '\t'))
        count++;
    return count;
}

// Both give the scratch buffer.
struct buffer *layout_spell_cost(struct listing_layout *layout, struct cost cost, size_t series);
struct buffer *layout_spell_line(struct listing_layout *layout, const struct listing_row *row);

void line_add_short_name(struct line *line, enum style style, const char *name, size_t width);

// Each adds what follows a row's costs, arrows and label.
void listing_draw_instruction(struct listing_layout *layout, uint32_t row, struct line *line);
void listing_draw_source(struct listing_layout *layout, const struct listing_row *row,
                         struct line *line);
void listing_draw_loop(struct listing_layout *layout, const struct listing_row *row,
                       struct line *line);
void listing_draw_fold(struct listing_layout *layout, uint32_t index, struct line *line);
