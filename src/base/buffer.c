#include "base/buffer.h"

#include "base/text.h"

void buffer_add_repeated(struct buffer *buffer, char character, size_t count)
{
    vector_reserve(buffer, buffer->count + count);
    memset(buffer->items + buffer->count, character, count);
    buffer->count += count;
}

static ALWAYS_INLINE void add_number(struct buffer *buffer, uint64_t value, unsigned base,
                                     bool grouped)
{
    char text[sizeof "18,446,744,073,709,551,615"];
    char *end = text + sizeof text, *start = end;
    do {
        if (grouped && (end - start) % 4 == 3)
            *--start = ',';
        *--start = "0123456789abcdef"[value % base];
        value /= base;
    } while (value);
    buffer_add(buffer, start, end - start);
}

void buffer_add_decimal(struct buffer *buffer, uint64_t value)
{
    add_number(buffer, value, 10, false);
}

void buffer_add_hex(struct buffer *buffer, uint64_t value)
{
    add_number(buffer, value, 16, false);
}

void buffer_add_grouped(struct buffer *buffer, uint64_t value)
{
    add_number(buffer, value, 10, true);
}

void buffer_add_count(struct buffer *buffer, uint64_t count, const char *noun)
{
    buffer_add_grouped(buffer, count);
    buffer_add_format(buffer, " %s%s", noun, plural_ending(count));
}

void buffer_add_format(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    SCOPED_FREE char *text = string_vformat(format, arguments);
    va_end(arguments);
    buffer_add_string(buffer, text);
}

const char *buffer_string(struct buffer *buffer)
{
    buffer_add_char(buffer, '\0');
    buffer->count--;
    return buffer->items;
}

void buffer_deinit(struct buffer *buffer)
{
    vector_deinit(buffer);
}
