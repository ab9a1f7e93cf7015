#include "render/output.h"

#include "base/file.h"

#include <errno.h>

// Only the eight basic colours, which a terminal's theme keeps legible on its background.
static const char *const escapes[STYLE_COUNT] = {
    [STYLE_TITLE] = "\033[1m",    [STYLE_FAINT] = "\033[2m",   [STYLE_WARM] = "\033[33m",
    [STYLE_HOT] = "\033[1;31m",   [STYLE_NAME] = "\033[32m",   [STYLE_LABEL] = "\033[36m",
    [STYLE_LOOP] = "\033[1;35m",  [STYLE_SOURCE] = "\033[34m", [STYLE_NOTE] = "\033[33m",
    [STYLE_SELECTED] = "\033[7m",
};

static void write_buffer(struct output *output, struct buffer *buffer)
{
    if (!output->failure && !file_write_all(output->descriptor, buffer->items, buffer->count))
        output->failure = errno;
    buffer->count = 0;
}

void output_flush(struct output *output)
{
    write_buffer(output, &output->buffer);
}

struct formatting {
    struct output *output;
    slice_formatter *format;
    void *context;
    size_t slice_size;
    struct turns turns;
};

static void format_slice(void *context, struct slice slice)
{
    enum {
        USUAL_SIZE = 128 << 10
    };
    struct formatting *formatting = context;
    struct output own = {-1, formatting->output->terminal};
    vector_reserve(&own.buffer, USUAL_SIZE);
    formatting->format(formatting->context, slice, &own);

    turn_begin(&formatting->turns, slice.first / formatting->slice_size);
    write_buffer(formatting->output, &own.buffer);
    turn_end(&formatting->turns);
    buffer_deinit(&own.buffer);
}

void output_in_slices(struct output *output, struct slicing slicing, slice_formatter *format,
                      void *context)
{
    if (slicing.jobs < 2 || slicing.count < 2 * slicing.slice_size) {
        format(context, (struct slice){.first = 0, .end = slicing.count, .arena = slicing.arena},
               output);
        return;
    }
    output_flush(output);
    struct formatting formatting = {
        .output = output, .format = format, .context = context, .slice_size = slicing.slice_size};
    workers_run_slices(slicing, format_slice, &formatting);
}

static void add_in_color(struct buffer *buffer, const struct line *line, size_t length)
{
    size_t start = 0;
    vector_each(span, &line->spans) {
        size_t end = MINIMUM(span->end, length);
        const char *escape = start < end ? escapes[span->style] : NULL;
        buffer_add_string(buffer, escape ? escape : "");
        buffer_add(buffer, line->text.items + start, end - start);
        buffer_add_string(buffer, escape ? "\033[m" : "");
        start = end;
    }
}

void output_line(struct output *output, struct line *line)
{
    size_t length = line->text.count;
    while (length > 0 && line->text.items[length - 1] == ' ')
        length--;
    if (output->terminal.has_color)
        add_in_color(&output->buffer, line, length);
    else
        buffer_add(&output->buffer, line->text.items, length);
    buffer_add_char(&output->buffer, '\n');
    line_clear(line);
    output_flush_if_full(output);
}

void output_text(struct output *output, enum style style, const char *text)
{
    SCOPED_LINE struct line line = {output->terminal.is_ascii};
    line_add(&line, style, text);
    output_line(output, &line);
}

struct error *output_finish(struct output *output)
{
    output_flush(output);
    buffer_deinit(&output->buffer);
    if (output->failure)
        return error_create("cannot write the output: %s", strerror(output->failure));
    return NULL;
}
