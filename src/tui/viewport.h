// A cursor among rows, and the part of them that is in sight.
#pragma once

#include "tui/action.h"
#include "tui/display.h"

struct viewport {
    struct area area;
    size_t count; // of rows
    size_t cursor, top;
    size_t skipped; // columns
};

// Brings the cursor among the rows and into sight.
void viewport_settle(struct viewport *viewport);

// Moves the cursor. If it lands out of sight, its row comes to the middle.
void viewport_jump(struct viewport *viewport, size_t row);

// Moves the cursor to a row, and that row to a height on the screen.
void viewport_put_cursor(struct viewport *viewport, size_t row, size_t height);

// Gives false for an action that is no movement.
bool viewport_move(struct viewport *viewport, enum action action);

// Takes a press or the wheel, and says whether it was a press on the cursor's own row.
bool viewport_point(struct viewport *viewport, struct user_input mouse);

// The row after the last that is in sight.
static inline size_t viewport_end(const struct viewport *viewport)
{
    return MINIMUM(viewport->count, viewport->top + viewport->area.height);
}
