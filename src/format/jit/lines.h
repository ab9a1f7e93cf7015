// The small steps of reading the text files that JIT compilers write.
#pragma once

#include "base/lines.h"

static inline struct bytes without_leading_blanks(struct bytes text)
{
    while (text.size && byte_is_blank(text.data[0]))
        text = bytes_from(text, 1);
    return text;
}

static inline struct bytes without_trailing_blanks(struct bytes text)
{
    while (text.size && byte_is_blank(text.data[text.size - 1]))
        text.size--;
    return text;
}

static inline struct bytes take_trimmed_line(struct bytes *text)
{
    return without_trailing_blanks(without_leading_blanks(take_line(text)));
}

// Takes a number in base 10 or 16, of which the latter may begin with "0x". False if there is no
// digit, or it does not fit.
static inline bool take_number(struct bytes *text, unsigned base, uint64_t *number)
{
    if (base == 16 && (bytes_start_with(*text, "0x") || bytes_start_with(*text, "0X")))
        *text = bytes_from(*text, 2);
    size_t length = 0;
    uint64_t value = 0;
    for (; length < text->size; length++) {
        unsigned decimal = text->data[length] - '0', letter = (text->data[length] | ' ') - 'a';
        unsigned digit = decimal < 10 ? decimal : letter < 6 ? 10 + letter : base;
        if (digit >= base)
            break;
        if (__builtin_mul_overflow(value, base, &value) ||
            __builtin_add_overflow(value, digit, &value))
            return false;
    }
    *text = bytes_from(*text, length);
    *number = value;
    return length > 0;
}
