#include "base/utf8.h"

static const uint32_t least_of_length[] = {0, 0, 0x80, 0x800, 0x10000};

// 0 for ASCII, and 1 for a byte that only continues a sequence.
static int announced_length(uint8_t first)
{
    return __builtin_clz(~((uint32_t)first << 24));
}

uint32_t utf8_next(const char **text, const char *end)
{
    const uint8_t *bytes = (const uint8_t *)(*text)++;
    int length = announced_length(bytes[0]);
    if (length < 2 || length > 4 || end - (const char *)bytes < length)
        return bytes[0];
    uint32_t character = bytes[0] & (0x7f >> length);
    for (int i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return bytes[0];
        character = character << 6 | (bytes[i] & 0x3f);
    }
    bool is_surrogate = character >= 0xd800 && character <= 0xdfff;
    if (character < least_of_length[length] || character > 0x10ffff || is_surrogate)
        return bytes[0];
    *text += length - 1;
    return character;
}

struct bytes utf8_whole_characters(struct bytes text)
{
    size_t last = text.size;
    while (last > 0 && announced_length(text.data[--last]) == 1)
        continue;
    if (text.size && last + announced_length(text.data[last]) > text.size)
        text.size = last;
    return text;
}

void utf8_add(struct buffer *buffer, uint32_t character)
{
    int length = 1;
    while (length < 4 && character >= least_of_length[length + 1])
        length++;
    uint8_t lead = length == 1 ? 0 : (uint8_t)(0xff00 >> length);
    buffer_add_char(buffer, (char)(lead | character >> 6 * (length - 1)));
    for (int i = length - 2; i >= 0; i--)
        buffer_add_char(buffer, (char)(0x80 | (character >> 6 * i & 0x3f)));
}

void utf8_add_escaped(struct buffer *buffer, uint32_t character)
{
    buffer_add_format(buffer, character <= 0xff ? "\\x%02x" : "\\u%04x", character);
}

void utf8_add_harmless(struct buffer *buffer, const char *text, size_t length)
{
    for (const char *end = text + length; text < end;) {
        size_t plain = plain_length(text, end - text);
        buffer_add(buffer, text, plain);
        text += plain;
        if (text == end)
            break;
        uint32_t character = utf8_next(&text, end);
        (character_is_control(character) ? utf8_add_escaped : utf8_add)(buffer, character);
    }
}
