// An arranged listing with its columns measured, from which any of its lines can be drawn.
#pragma once

#include "render/output.h"
#include "view/listing/navigation.h"
#include "view/listing/spelling.h"

struct listing_layout {
    const struct listing *listing;
    size_t width;
    size_t cost_width;  // of each series' column
    size_t runs_width;  // of the column that says how often code ran; zero without one
    size_t label_width; // with the counts of arrivals; in source, of the line numbers
    size_t indent;      // what all source lines of the function begin with, and is left out
    const char *own_file;
    bool clips_source;          // since a line that wrapped would break the arrows beside it
    bool hides_source;          // rows of source keep only their number and remarks
    struct highlight highlight; // the branches that light up
    bool has_spare_lane;        // see draw_gutter

    struct spelling spelling;
    struct buffer scratch;
};

void listing_layout_init(struct listing_layout *layout, const struct listing *listing,
                         size_t width);
void listing_layout_deinit(struct listing_layout *layout);

// Each adds to an empty line. There are titles only for more than one column.
void listing_draw_heading(struct listing_layout *layout, struct line *line);
void listing_draw_titles(struct listing_layout *layout, struct line *line);
void listing_draw_row(struct listing_layout *layout, uint32_t row, struct line *line);

// For renderers that draw arrows of their own: what follows the name in the heading, and what
// stands before and after the arrows in a row.
void listing_draw_whereabouts(struct listing_layout *layout, struct line *line);
void listing_draw_costs(struct listing_layout *layout, uint32_t row, struct line *line);
void listing_draw_content(struct listing_layout *layout, uint32_t row, struct line *line);

void render_listing(struct output *output, const struct listing *listing);
