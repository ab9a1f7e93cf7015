#include "base/buffer.h"

#include "base/text.h"

void buffer_add_repeated(struct buffer *buffer, char character, size_t count)
{
    vector_reserve(buffer, buffer->count + count);
    memset(buffer->items + buffer->count, character, count);
    buffer->count += count;
}

struct number_style {
    unsigned base;
    bool is_grouped;
    size_t width;
    char padding;
};

static ALWAYS_INLINE size_t count_digits(uint64_t value, unsigned base)
{
    if (base == 16)
        return (67 - __builtin_clzll(value | 1)) / 4;
    size_t count = 1;
    for (uint64_t power = 1; power <= value / 10; power *= 10)
        count++;
    return count;
}

static ALWAYS_INLINE void add_number(struct buffer *buffer, uint64_t value,
                                     struct number_style style)
{
    enum {
        ROOM = 32 // filling a fixed size takes two instructions, where any other takes a call
    };
    size_t digits = count_digits(value, style.base);
    size_t length = MAXIMUM(digits + (style.is_grouped ? (digits - 1) / 3 : 0), style.width);
    vector_reserve(buffer, buffer->count + ROOM);
    char *at = (char *)memset(buffer->items + buffer->count, style.padding, ROOM) + length;
    buffer->count += length;
    for (size_t i = 0; i < digits; i++, value /= style.base) {
        if (style.is_grouped && i && i % 3 == 0)
            *--at = ',';
        *--at = "0123456789abcdef"[value % style.base];
    }
}

void buffer_add_decimal(struct buffer *buffer, uint64_t value)
{
    buffer_add_decimal_in(buffer, value, 0, ' ');
}

void buffer_add_hex(struct buffer *buffer, uint64_t value)
{
    buffer_add_hex_in(buffer, value, 0, ' ');
}

void buffer_add_decimal_in(struct buffer *buffer, uint64_t value, size_t width, char padding)
{
    add_number(
        buffer, value,
        (struct number_style){.base = 10, .is_grouped = false, .width = width, .padding = padding});
}

void buffer_add_hex_in(struct buffer *buffer, uint64_t value, size_t width, char padding)
{
    add_number(
        buffer, value,
        (struct number_style){.base = 16, .is_grouped = false, .width = width, .padding = padding});
}

void buffer_add_grouped(struct buffer *buffer, uint64_t value)
{
    add_number(buffer, value, (struct number_style){10, true});
}

void buffer_add_count(struct buffer *buffer, uint64_t count, const char *noun)
{
    buffer_add_grouped(buffer, count);
    buffer_add_format(buffer, " %s%s", noun, plural_ending(count));
}

void buffer_add_shell_word(struct buffer *buffer, const char *word)
{
    if (*word && !strpbrk(word, " \t\n!\"#$&'()*;<>?[\\]^`{|}~"))
        return buffer_add_string(buffer, word);
    buffer_add_char(buffer, '\'');
    for (; *word; word++) {
        if (*word == '\'')
            buffer_add_string(buffer, "'\\'");
        buffer_add_char(buffer, *word);
    }
    buffer_add_char(buffer, '\'');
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
