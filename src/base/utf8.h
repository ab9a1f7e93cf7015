// Reading text of unknown origin as characters.
#pragma once

#include "base/buffer.h"

// Takes one character from `*text`, which is before `end`. A byte that starts no valid UTF-8
// sequence is read as Latin-1, which is what old source files and paths mostly are.
uint32_t utf8_next(const char **text, const char *end);

// The text without a last character that was cut short.
struct bytes utf8_whole_characters(struct bytes text);

void utf8_add(struct buffer *buffer, uint32_t character);

// Whether a character can make a terminal do something other than show it.
static inline bool character_is_control(uint32_t character)
{
    bool reorders_text = (character >= 0x202a && character <= 0x202e) ||
                         (character >= 0x2066 && character <= 0x2069);
    return character < 0x20 || (character >= 0x7f && character < 0xa0) || reorders_text;
}

// How many bytes at the start of `text` are printable ASCII, other than `a` and `b`.
static inline size_t plain_length_without(const char *text, size_t length, char a, char b)
{
    typedef signed char block __attribute__((vector_size(2 * sizeof(uint64_t))));
    size_t count = 0;
    for (block bytes; count + sizeof bytes <= length; count += sizeof bytes) {
        memcpy(&bytes, text + count, sizeof bytes);
        block others =
            (bytes < ' ') | (bytes > '~') | (bytes == (signed char)a) | (bytes == (signed char)b);
        uint64_t halves[2];
        memcpy(halves, &others, sizeof halves);
        if (halves[0] | halves[1])
            break;
    }
    while (count < length && text[count] >= ' ' && text[count] <= '~' && text[count] != a &&
           text[count] != b)
        count++;
    return count;
}

static inline size_t plain_length(const char *text, size_t length)
{
    return plain_length_without(text, length, '\0', '\0');
}

// Adds text as valid UTF-8, with control characters spelt out.
void utf8_add_harmless(struct buffer *buffer, const char *text, size_t length);

// Spells a character out, as \x1b or \u202e.
void utf8_add_escaped(struct buffer *buffer, uint32_t character);
