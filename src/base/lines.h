// Lines of text. One ends at LF, CR LF or a lone CR, as gcc and clang have it, or with the text.
#pragma once

#include "base/bytes.h"

static inline bool byte_is_blank(uint8_t byte)
{
    return byte == ' ' || byte == '\t';
}

static inline bool is_line_break(uint8_t byte)
{
    return byte == '\n' || byte == '\r';
}

// Sixteen bytes are searched at once, since memchr looks for only one value.
typedef uint8_t byte_block __attribute__((vector_size(16)));

// All bits are set in the place of each CR or LF. A half's first byte is its lowest.
struct break_marks {
    uint64_t first, second;
};

static ALWAYS_INLINE struct break_marks mark_line_breaks(const uint8_t *at)
{
    byte_block block;
    memcpy(&block, at, sizeof block);
    block = (byte_block)((block == '\n') | (block == '\r'));
    const uint8_t *marks = (const uint8_t *)&block;
    return (struct break_marks){load_u64(marks, HOST_IS_BIG_ENDIAN),
                                load_u64(marks + sizeof block / 2, HOST_IS_BIG_ENDIAN)};
}

static ALWAYS_INLINE size_t first_line_length(struct bytes text)
{
    size_t length = 0;
    for (; text.size - length >= sizeof(byte_block); length += sizeof(byte_block)) {
        struct break_marks marks = mark_line_breaks(text.data + length);
        if (marks.first | marks.second)
            return length + (marks.first ? __builtin_ctzll(marks.first)
                                         : 64 + __builtin_ctzll(marks.second)) /
                                8;
    }
    while (length < text.size && !is_line_break(text.data[length]))
        length++;
    return length;
}

static ALWAYS_INLINE bool is_crlf_at(struct bytes text, size_t position)
{
    return position + 1 < text.size && text.data[position] == '\r' &&
           text.data[position + 1] == '\n';
}

// Takes a line from `text`, and gives it without its end.
static ALWAYS_INLINE struct bytes take_line(struct bytes *text)
{
    struct bytes line = {text->data, first_line_length(*text)};
    *text = bytes_from(*text, line.size + (UNLIKELY(is_crlf_at(*text, line.size)) ? 2 : 1));
    return line;
}

// Of the line that holds `position`. For the text's size, that is where its finished lines end.
static inline size_t line_start(struct bytes text, size_t position)
{
    size_t start = position - (position && is_crlf_at(text, position - 1));
    for (; start >= sizeof(byte_block); start -= sizeof(byte_block)) {
        struct break_marks marks = mark_line_breaks(text.data + start - sizeof(byte_block));
        if (marks.first | marks.second)
            return start - (marks.second ? __builtin_clzll(marks.second)
                                         : 64 + __builtin_clzll(marks.first)) /
                               8;
    }
    while (start && !is_line_break(text.data[start - 1]))
        start--;
    return start;
}
