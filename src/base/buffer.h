// Text or bytes being put together. A zeroed buffer is empty. The number functions are here
// because printf would be most of the time that a large table takes.
#pragma once

#include "base/bytes.h"
#include "base/vector.h"

#include <string.h>

struct buffer {
    char *items;
    size_t count, capacity;
};

static inline void buffer_add(struct buffer *buffer, const void *data, size_t size)
{
    vector_reserve(buffer, buffer->count + size);
    if (size)
        memcpy(buffer->items + buffer->count, data, size);
    buffer->count += size;
}

static inline void buffer_add_bytes(struct buffer *buffer, struct bytes bytes)
{
    buffer_add(buffer, bytes.data, bytes.size);
}

// In binary. `swapped` means that the reader's byte order is not ours.
static inline void buffer_add_u32(struct buffer *buffer, uint32_t value, bool swapped)
{
    value = swapped ? __builtin_bswap32(value) : value;
    buffer_add(buffer, &value, sizeof value);
}

static inline void buffer_add_u64(struct buffer *buffer, uint64_t value, bool swapped)
{
    value = swapped ? __builtin_bswap64(value) : value;
    buffer_add(buffer, &value, sizeof value);
}

static inline void buffer_add_string(struct buffer *buffer, const char *text)
{
    buffer_add(buffer, text, strlen(text));
}

static inline void buffer_add_char(struct buffer *buffer, char character)
{
    buffer_add(buffer, &character, 1);
}

void buffer_add_repeated(struct buffer *buffer, char character, size_t count);
void buffer_add_decimal(struct buffer *buffer, uint64_t value);

// In lower case, without "0x".
void buffer_add_hex(struct buffer *buffer, uint64_t value);

// Each pads the number in front, up to a width of no more than 20.
void buffer_add_decimal_in(struct buffer *buffer, uint64_t value, size_t width, char padding);
void buffer_add_hex_in(struct buffer *buffer, uint64_t value, size_t width, char padding);

// As in 1,234,567.
void buffer_add_grouped(struct buffer *buffer, uint64_t value);

// As in "1,234 samples". The noun's plural ends in "s".
void buffer_add_count(struct buffer *buffer, uint64_t count, const char *noun);

// In quotes if a shell would need them, for a command that the user may paste.
void buffer_add_shell_word(struct buffer *buffer, const char *word);

void buffer_add_format(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);

// The content as a C string, valid until the buffer next changes.
const char *buffer_string(struct buffer *buffer);

static inline struct bytes bytes_of_buffer(const struct buffer *buffer)
{
    return (struct bytes){(const uint8_t *)buffer->items, buffer->count};
}

void buffer_deinit(struct buffer *buffer);
#define SCOPED_BUFFER SCOPED(buffer_deinit)
