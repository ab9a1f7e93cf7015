// Reading text of unknown origin as characters.
#pragma once

#include "base/buffer.h"

// Takes one character from `*text`, which is before `end`. A byte that starts no valid UTF-8
// sequence is read as Latin-1, which is what old source files and paths mostly are.
uint32_t utf8_next(const char **text, const char *end);

void utf8_add(struct buffer *buffer, uint32_t character);

// Whether a character can make a terminal do something other than show it.
static inline bool character_is_control(uint32_t character)
{
    bool reorders_text = (character >= 0x202a && character <= 0x202e) ||
                         (character >= 0x2066 && character <= 0x2069);
    return character < 0x20 || (character >= 0x7f && character < 0xa0) || reorders_text;
}

// Adds text as valid UTF-8, with control characters spelt out.
void utf8_add_harmless(struct buffer *buffer, const char *text, size_t length);

// Spells a character out, as \x1b or \u202e.
void utf8_add_escaped(struct buffer *buffer, uint32_t character);
