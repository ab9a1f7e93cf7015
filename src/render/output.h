// Buffered writing to a descriptor. Add to `buffer`; a failure to write is kept for the end.
#pragma once

#include "base/error.h"
#include "render/line.h"

// What the reader's terminal, or file, can show.
struct terminal {
    bool has_color, is_ascii;
    size_t width, height; // the height is zero where text does not scroll out of sight
};

struct output {
    int descriptor;
    struct terminal terminal;
    struct buffer buffer;
    int failure; // errno of the first write that failed
};

void output_flush(struct output *output);

// Call this between rows, so that the buffer stays in the cache.
static inline void output_flush_if_full(struct output *output)
{
    if (output->buffer.count >= 32 << 10)
        output_flush(output);
}

// Writes a line without its trailing spaces, and clears it.
void output_line(struct output *output, struct line *line);

// A whole line in one style.
void output_text(struct output *output, enum style style, const char *text);

// Writes what is left and frees the buffer. The descriptor stays open.
MUST_CHECK struct error *output_finish(struct output *output);
