#include "base/memory.h"

#include <stdio.h>
#include <string.h>

static void *or_exit(void *block)
{
    if (block)
        return block;
    fputs("hotloop: out of memory\n", stderr);
    exit(EXIT_FAILURE);
}

void *allocate(size_t count, size_t size)
{
    return or_exit(calloc(MAXIMUM(count, 1), size));
}

void *reallocate(void *block, size_t count, size_t size)
{
    return or_exit(reallocarray(block, MAXIMUM(count, 1), size));
}

uint32_t *allocate_ids(size_t count)
{
    return memset(reallocate(NULL, count, sizeof(uint32_t)), 0xff, count * sizeof(uint32_t));
}

char *string_duplicate(const char *text)
{
    return or_exit(strdup(text));
}

char *string_copy(const void *text, size_t length)
{
    return or_exit(strndup(length ? text : "", length));
}

char *string_vformat(const char *format, va_list arguments)
{
    char *text = NULL;
    return or_exit(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *string_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = string_vformat(format, arguments);
    va_end(arguments);
    return text;
}
