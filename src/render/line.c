#include "render/line.h"

#include "base/utf8.h"

#include <wchar.h>

enum {
    TAB_WIDTH = 4
};

static const struct {
    wchar_t character;
    const char *ascii;
} stand_ins[] = {
    {L'─', "-"}, {L'│', "|"}, {L'╭', ","}, {L'╰', "`"},   {L'├', "+"}, {L'┼', "+"},  {L'┬', "+"},
    {L'┴', "+"}, {L'▶', ">"}, {L'↑', "^"}, {L'↓', "v"},   {L'←', "<"}, {L'→', ">"},  {L'↕', "*"},
    {L'▲', "^"}, {L'▼', "v"}, {L'…', "~"}, {L'⋯', "..."}, {L'×', "x"}, {L'±', "+-"}, {L'█', "#"},
};

void line_clear(struct line *line)
{
    line->text.count = line->spans.count = line->width = 0;
}

void line_deinit(struct line *line)
{
    buffer_deinit(&line->text);
    vector_deinit(&line->spans);
}

static void end_span(struct line *line, enum style style)
{
    if (line->spans.count && vector_last(&line->spans)->style == style)
        vector_last(&line->spans)->end = line->text.count;
    else
        vector_push(&line->spans, (struct span){line->text.count, style});
}

static const char *stand_in_for(uint32_t character)
{
    for (size_t i = 0; i < ARRAY_LENGTH(stand_ins); i++) {
        if ((uint32_t)stand_ins[i].character == character)
            return stand_ins[i].ascii;
    }
    return NULL;
}

static void add_unusual(struct line *line, uint32_t character, size_t first_column)
{
    int width =
        line->is_ascii || character_is_control(character) ? -1 : wcwidth((wchar_t)character);
    if (width >= 0) {
        utf8_add(&line->text, character);
        line->width += width;
        return;
    }
    size_t before = line->text.count;
    const char *stand_in = stand_in_for(character);
    if (character == '\t')
        buffer_add_repeated(&line->text, ' ', TAB_WIDTH - (line->width - first_column) % TAB_WIDTH);
    else if (stand_in)
        buffer_add_string(&line->text, stand_in);
    else
        utf8_add_escaped(&line->text, character);
    line->width += line->text.count - before;
}

void line_add_bytes(struct line *line, enum style style, const char *text, size_t length)
{
    if (!length)
        return;
    size_t first_column = line->width;
    for (const char *end = text + length; text < end;) {
        size_t count = plain_length(text, end - text);
        buffer_add(&line->text, text, count);
        line->width += count;
        text += count;
        if (text < end)
            add_unusual(line, utf8_next(&text, end), first_column);
    }
    end_span(line, style);
}

void line_add(struct line *line, enum style style, const char *text)
{
    line_add_bytes(line, style, text, strlen(text));
}

void line_add_glyph(struct line *line, enum style style, const char *glyph)
{
    if (line->is_ascii) {
        line_add(line, style, glyph);
        return;
    }
    buffer_add_string(&line->text, glyph);
    line->width++;
    end_span(line, style);
}

void line_add_format(struct line *line, enum style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    SCOPED_FREE char *text = string_vformat(format, arguments);
    va_end(arguments);
    line_add(line, style, text);
}

void line_pad_to(struct line *line, size_t width)
{
    if (line->width >= width)
        return;
    buffer_add_repeated(&line->text, ' ', width - line->width);
    line->width = width;
    end_span(line, STYLE_PLAIN);
}

void line_add_flush_right(struct line *line, enum style style, struct buffer *text, size_t width)
{
    line_pad_to(line, width - MINIMUM(width, text->count));
    line_add_bytes(line, style, text->items, text->count);
}

void line_clip(struct line *line, size_t width)
{
    if (line->width <= width)
        return;
    while (line->text.count && line->width >= width) {
        const char *end = line->text.items + line->text.count, *last = end - 1;
        while ((*last & 0xc0) == 0x80)
            last--;
        line->text.count = last - line->text.items;
        line->width -= wcwidth((wchar_t)utf8_next(&last, end));
    }
    while (line->spans.count > 1 && vector_last(&line->spans)[-1].end >= line->text.count)
        line->spans.count--;
    vector_last(&line->spans)->end = line->text.count;
    line_add(line, STYLE_FAINT, "…");
}

size_t text_width(const char *text, bool is_ascii)
{
    size_t length = strlen(text);
    if (plain_length(text, length) == length)
        return length;
    SCOPED_LINE struct line line = {is_ascii};
    line_add_bytes(&line, STYLE_PLAIN, text, length);
    return line.width;
}

enum style style_of_heat(double share)
{
    return share >= 0.05 ? STYLE_HOT : share >= 0.005 ? STYLE_WARM : STYLE_PLAIN;
}
