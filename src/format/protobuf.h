// Writing protobuf's wire format. A message is a buffer, and is added to its parent when complete.
#pragma once

#include "base/buffer.h"

static inline void protobuf_add_varint(struct buffer *message, uint64_t value)
{
    enum {
        LONGEST_VARINT = 10
    };
    vector_reserve(message, message->count + LONGEST_VARINT);
    for (; value >= 0x80; value >>= 7)
        message->items[message->count++] = (char)(value | 0x80);
    message->items[message->count++] = (char)value;
}

// Zero is every number's default, and is left out.
static inline void protobuf_add_number(struct buffer *message, unsigned field, uint64_t value)
{
    if (!value)
        return;
    protobuf_add_varint(message, field << 3);
    protobuf_add_varint(message, value);
}

static inline void protobuf_add_bytes(struct buffer *message, unsigned field, const void *data,
                                      size_t size)
{
    enum {
        WIRE_BYTES = 2
    };
    protobuf_add_varint(message, field << 3 | WIRE_BYTES);
    protobuf_add_varint(message, size);
    buffer_add(message, data, size);
}

// Adds an inner message or a packed list of varints, and empties it for the next.
static inline void protobuf_move_in(struct buffer *message, unsigned field, struct buffer *inner)
{
    protobuf_add_bytes(message, field, inner->items, inner->count);
    inner->count = 0;
}
