// A table fitted to a width, from which any of its lines can be drawn.
#pragma once

#include "code/names/short_name.h"
#include "render/line.h"
#include "view/table.h"

struct laid_column {
    size_t index; // among the table's columns
    size_t width;
    const char **texts; // for each row what is shown of its text; NULL in a column of numbers
};

struct table_layout {
    const struct table *table;
    struct fitting fitting;
    VECTOR(struct laid_column) columns; // those that have a title and something to show
    struct arena arena;
};

// For a screen: symbols are shortened and the least needed columns dropped to fit.
void table_layout_init(struct table_layout *layout, const struct table *table,
                       struct fitting fitting);
// For a file, whose lines may be longer: every column stays.
void table_layout_init_whole(struct table_layout *layout, const struct table *table,
                             struct fitting fitting);
void table_layout_deinit(struct table_layout *layout);

// Both add to an empty line.
void table_draw_titles(const struct table_layout *layout, struct line *line);
void table_draw_row(const struct table_layout *layout, size_t row, struct line *line);

enum {
    COLUMN_GAP = 2
};
