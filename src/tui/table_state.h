// What the parts of the table screen share.
#pragma once

#include "render/table_layout.h"
#include "tui/table_screen.h"
#include "view/outline.h"

enum {
    TREE_MARGIN = 2 // for the marks of folded and open rows
};

struct table_screen {
    struct screen screen;
    struct table_source source;
    VECTOR(struct kept_function) functions;
    const char *inlined; // see table_request
    struct outline_choices choices;
    struct viewport viewport;
    uint64_t cursor_identity; // of the row that the user chose; zero if none

    // Of the present samples; `table` is NULL until they are built.
    struct page page;
    struct table *table;
    struct outline outline;
    struct table_layout layout;
    size_t layout_width; // zero if there is no layout
};

static inline const char *column_title(const struct table_screen *self,
                                       const struct laid_column *laid)
{
    return self->table->columns.items[laid->index].title;
}

// Among the columns that are shown. A table's own order is that of its first.
size_t table_screen_sort_column(const struct table_screen *self);

// After the rows have changed, keeps the chosen one where it was on the screen.
void table_screen_find_cursor(struct table_screen *self);

bool table_screen_act(struct screen *screen, enum action action);
void table_screen_point(struct screen *screen, struct user_input mouse);
void table_screen_take_text(struct screen *screen, const char *text, bool is_final);
