// Buffered writing to a descriptor. Add to `buffer`; a failure to write is kept for the end.
#pragma once

#include "base/error.h"
#include "base/workers.h"
#include "render/line.h"

// What the reader's terminal, or file, can show.
struct terminal {
    bool has_color, is_ascii;
    size_t width, height; // the height is zero where text does not scroll out of sight
};

struct output {
    int descriptor; // negative while the text has to wait for its turn
    struct terminal terminal;
    unsigned jobs; // how many workers may format its text
    struct buffer buffer;
    int failure; // errno of the first write that failed
};

void output_flush(struct output *output);

// Call this between rows, so that the buffer stays in the cache.
static inline void output_flush_if_full(struct output *output)
{
    if (output->buffer.count >= 32 << 10 && output->descriptor >= 0)
        output_flush(output);
}

// Writes a line without its trailing spaces, and clears it.
void output_line(struct output *output, struct line *line);

// A whole line in one style.
void output_text(struct output *output, enum style style, const char *text);

// Adds the text of a slice's items. Several run at once, each with an output of its own.
typedef void slice_formatter(void *context, struct slice slice, struct output *output);

// Writes the text of all items in order. A slice should come to some tens of kilobytes.
void output_in_slices(struct output *output, struct slicing slicing, slice_formatter *format,
                      void *context);

enum {
    ROWS_PER_SLICE = 512,    // of a table
    BATCH_ROWS_PER_SLICE = 2 // of one that comes in batches
};

// Writes what is left and frees the buffer. The descriptor stays open.
MUST_CHECK struct error *output_finish(struct output *output);
