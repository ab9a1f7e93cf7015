// One line of styled text, for a terminal. Standard output and the browser both draw these.
//
// Whatever is added is made harmless first, so names and source cannot steer the terminal.
#pragma once

#include "base/buffer.h"

enum style {
    STYLE_PLAIN,
    STYLE_TITLE,
    STYLE_FAINT,
    STYLE_WARM,
    STYLE_HOT,
    STYLE_NAME,  // a symbol in an operand
    STYLE_LABEL, // also forward branches
    STYLE_LOOP,  // also backward branches
    STYLE_SOURCE,
    STYLE_NOTE,
    STYLE_SELECTED, // what the browser's cursor lights up
    STYLE_COUNT
};

struct span {
    uint32_t end; // in bytes; it begins where the one before ends
    enum style style;
};

// A zeroed line is empty.
struct line {
    bool is_ascii; // drawing characters get stand-ins, and other foreign ones are spelt out
    struct buffer text;
    VECTOR(struct span) spans;
    size_t width; // in columns
};

void line_clear(struct line *line);
void line_deinit(struct line *line);
#define SCOPED_LINE SCOPED(line_deinit)

// Tabs become spaces, up to stops that are counted from where this text begins.
void line_add_bytes(struct line *line, enum style style, const char *text, size_t length);
void line_add(struct line *line, enum style style, const char *text);
void line_add_format(struct line *line, enum style style, const char *format, ...) PRINTF_LIKE(3);

// One drawing character of our own, which needs no checking.
void line_add_glyph(struct line *line, enum style style, const char *glyph);

// Adds spaces until the line is at least this wide.
void line_pad_to(struct line *line, size_t width);

// Adds ASCII text so that it ends at column `width`, if there is room.
void line_add_flush_right(struct line *line, enum style style, struct buffer *text, size_t width);

// Cuts a line that is wider than `width`, and ends it with an ellipsis.
void line_clip(struct line *line, size_t width);

// How many columns the text would take.
size_t text_width(const char *text, bool is_ascii);

// How a share from 0 to 1 is shown.
enum style style_of_heat(double share);
