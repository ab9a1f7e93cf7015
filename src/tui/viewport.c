#include "tui/viewport.h"

enum {
    ROWS_AROUND_CURSOR = 3,
    ROWS_PER_NOTCH = 3,
    COLUMNS_PER_STEP = 16,
    MOST_SKIPPED = 1024
};

static size_t less(size_t value, size_t amount)
{
    return value - MINIMUM(value, amount);
}

static void keep_in_sight(struct viewport *viewport, size_t margin)
{
    size_t height = MAXIMUM(viewport->area.height, 1);
    margin = MINIMUM(margin, (height - 1) / 2);
    viewport->cursor = MINIMUM(viewport->cursor, less(viewport->count, 1));
    viewport->top = MINIMUM(viewport->top, less(viewport->cursor, margin));
    viewport->top = MAXIMUM(viewport->top, less(viewport->cursor + margin + 1, height));
    viewport->top = MINIMUM(viewport->top, less(viewport->count, height));
}

void viewport_settle(struct viewport *viewport)
{
    keep_in_sight(viewport, 0);
}

void viewport_put_cursor(struct viewport *viewport, size_t row, size_t height)
{
    viewport->cursor = row;
    viewport->top = less(row, height);
    viewport_settle(viewport);
}

void viewport_jump(struct viewport *viewport, size_t row)
{
    size_t height = row - viewport->top;
    viewport_put_cursor(viewport, row,
                        height < viewport->area.height ? height : viewport->area.height / 2);
    keep_in_sight(viewport, ROWS_AROUND_CURSOR);
}

// Moves the rows and the cursor together, as far as they go.
static void scroll(struct viewport *viewport, ptrdiff_t rows)
{
    viewport->cursor = rows < 0 ? less(viewport->cursor, -rows) : viewport->cursor + rows;
    viewport->top = rows < 0 ? less(viewport->top, -rows) : viewport->top + rows;
    viewport_settle(viewport);
}

bool viewport_move(struct viewport *viewport, enum action action)
{
    ptrdiff_t page = MAXIMUM(less(viewport->area.height, 1), 1);
    switch (action) {
    case ACTION_UP: viewport->cursor = less(viewport->cursor, 1); break;
    case ACTION_DOWN: viewport->cursor++; break;
    case ACTION_PAGE_UP: scroll(viewport, -page); break;
    case ACTION_PAGE_DOWN: scroll(viewport, page); break;
    case ACTION_FIRST: viewport->cursor = 0; break;
    case ACTION_LAST: viewport->cursor = viewport->count; break;
    case ACTION_SCROLL_LEFT: viewport->skipped = less(viewport->skipped, COLUMNS_PER_STEP); break;
    case ACTION_SCROLL_RIGHT:
        viewport->skipped = MINIMUM(viewport->skipped + COLUMNS_PER_STEP, MOST_SKIPPED);
        break;
    default: return false;
    }
    keep_in_sight(viewport, ROWS_AROUND_CURSOR);
    return true;
}

bool viewport_point(struct viewport *viewport, struct user_input mouse)
{
    size_t row = viewport->top + mouse.y - viewport->area.top;
    if (mouse.kind != INPUT_PRESS)
        scroll(viewport, mouse.kind == INPUT_WHEEL_UP ? -ROWS_PER_NOTCH : ROWS_PER_NOTCH);
    else if (area_holds(viewport->area, mouse.x, mouse.y) && row == viewport->cursor)
        return true;
    else if (area_holds(viewport->area, mouse.x, mouse.y) && row < viewport->count)
        viewport->cursor = row;
    return false;
}
