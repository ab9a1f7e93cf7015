// Breaking prose into lines.
#pragma once

#include <string.h>

// How many bytes go on the first line: whole words, unless one is too long by itself.
static inline size_t wrapped_length(const char *text, size_t width)
{
    if (strnlen(text, width + 1) <= width)
        return strlen(text);
    const char *space = memrchr(text, ' ', width + 1);
    if (space && space > text)
        return space - text;
    while (width > 1 && (text[width] & 0xc0) == 0x80)
        width--;
    return width;
}
