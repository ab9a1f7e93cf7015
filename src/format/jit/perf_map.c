#include "format/jit/perf_map.h"

#include "format/jit/lines.h"

struct perf_map_reader perf_map_reader_over(struct bytes text)
{
    return (struct perf_map_reader){without_byte_order_mark(text)};
}

static bool take_field(struct bytes *text, uint64_t *number)
{
    if (!take_number(text, 16, number) || !text->size || !byte_is_blank(text->data[0]))
        return false;
    *text = without_leading_blanks(*text);
    return true;
}

static bool parse_line(struct bytes text, struct perf_map_line *line)
{
    uint64_t start = 0, size = 0;
    if (!take_field(&text, &start) || !take_field(&text, &size) || size > UINT32_MAX ||
        start + size < start)
        return false;
    *line = (struct perf_map_line){.start = start, .size = size, .name = text};
    return true;
}

// Runtimes do not escape a CR in a name. That is told from one that ends a line by what follows:
// text that is no entry, up to an LF.
static void take_rest_of_name(struct bytes *text, struct bytes *name)
{
    for (struct bytes rest = *text; rest.size && rest.data[-1] == '\r';) {
        struct bytes piece = take_trimmed_line(&rest);
        if (parse_line(piece, &(struct perf_map_line){0}))
            return;
        const uint8_t *end = rest.size ? rest.data : text->data + text->size;
        if (piece.size && end[-1] == '\n') {
            name->size = piece.data + piece.size - name->data;
            *text = rest;
        }
    }
}

bool perf_map_next(struct perf_map_reader *reader, struct perf_map_line *line)
{
    while (reader->rest.size) {
        bool is_finished = is_line_break(reader->rest.data[reader->rest.size - 1]);
        struct bytes text = take_trimmed_line(&reader->rest);
        if (!parse_line(text, line)) {
            reader->bad_lines += text.size && (reader->rest.size || is_finished);
            continue;
        }
        take_rest_of_name(&reader->rest, &line->name);
        if (line->size)
            return true;
    }
    return false;
}
