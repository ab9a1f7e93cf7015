// The terminal, through curses: styled lines go out, and keys and clicks come in.
//
// While it is open, signals that end the program put the terminal back first. A process has at most
// one display.
#pragma once

#include "render/output.h"

struct display;

// Takes over the terminal that standard output is. Keys are read from the controlling terminal,
// since standard input may have been the recording.
MUST_CHECK struct error *display_open(bool has_color, struct display **display);
void display_close(struct display *display);

// Why display_open would fail, without touching the screen.
MUST_CHECK struct error *display_check(void);

struct area {
    size_t left, top, width, height;
};

static inline bool area_holds(struct area area, size_t x, size_t y)
{
    return x - area.left < area.width && y - area.top < area.height;
}

// What is left of an area below its first rows.
static inline struct area area_below(struct area area, size_t rows)
{
    rows = MINIMUM(rows, area.height);
    return (struct area){.left = area.left,
                         .top = area.top + rows,
                         .width = area.width,
                         .height = area.height - rows};
}

static inline struct area area_right_of(struct area area, size_t columns)
{
    columns = MINIMUM(columns, area.width);
    return (struct area){.left = area.left + columns,
                         .top = area.top,
                         .width = area.width - columns,
                         .height = area.height};
}

// Blanks the next frame and gives its size.
struct area display_begin(void);

// Sends what has changed since the last frame.
void display_show(void);

// Makes the next frame be sent whole.
void display_forget(void);

// All zeros draws a line as it is.
struct stroke {
    size_t skipped;        // columns, at the line's start
    bool is_cursor;        // in reverse, over the area's whole width
    const char *highlight; // text to mark wherever it occurs, or NULL
};

// Draws the part of a line that fits into one row of an area, and clears the line.
void display_draw(struct display *display, struct area area, size_t row, struct line *line,
                  struct stroke stroke);

enum input_kind {
    INPUT_NONE, // nothing to act on, but the size may have changed
    INPUT_KEY,
    INPUT_PRESS, // of the mouse's first button
    INPUT_RELEASE,
    INPUT_WHEEL_UP,
    INPUT_WHEEL_DOWN,
    INPUT_END // the terminal is gone
};

struct user_input {
    enum input_kind kind;
    uint32_t key; // see action.h
    size_t x, y;
};

struct user_input display_read(struct display *display);

// Whether Esc has been pressed. It does not wait, and keeps other keys for display_read.
bool display_wants_to_stop(struct display *display);

// Lends the terminal to a shell command, and gives its wait status.
int display_run(const char *command);
