// Borrowed bytes, and a cursor that cannot read outside them.
//
// A read past the end gives zeros and sets `overrun`, which stays set. So a parser reads a whole
// record without a check in between and asks once, at the end, whether it was all there.
#pragma once

#include "base/common.h"

#include <string.h>

struct bytes {
    const uint8_t *data;
    size_t size;
};

static inline struct bytes bytes_of_text(const char *text)
{
    return (struct bytes){(const uint8_t *)text, strlen(text)};
}

// The part of [offset, offset + size) that exists.
static inline struct bytes bytes_slice(struct bytes bytes, uint64_t offset, uint64_t size)
{
    if (offset >= bytes.size)
        return (struct bytes){0};
    return (struct bytes){bytes.data + offset, MINIMUM(size, bytes.size - offset)};
}

static inline struct bytes bytes_from(struct bytes bytes, uint64_t offset)
{
    return bytes_slice(bytes, offset, UINT64_MAX);
}

static inline bool bytes_equal(struct bytes a, struct bytes b)
{
    return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool bytes_start_with(struct bytes bytes, const char *prefix)
{
    size_t length = strlen(prefix);
    return bytes.size >= length && (!length || memcmp(bytes.data, prefix, length) == 0);
}

static inline struct bytes without_byte_order_mark(struct bytes text)
{
    static const char mark[] = "\xef\xbb\xbf";
    return bytes_start_with(text, mark) ? bytes_from(text, strlen(mark)) : text;
}

// What comes before the first NUL; everything, if there is none.
static inline struct bytes bytes_before_nul(struct bytes bytes)
{
    return (struct bytes){bytes.data,
                          bytes.size ? strnlen((const char *)bytes.data, bytes.size) : 0};
}

// Unaligned loads. `swapped` means that the writer's byte order is not ours.
static ALWAYS_INLINE uint16_t load_u16(const uint8_t *at, bool swapped)
{
    uint16_t value;
    memcpy(&value, at, sizeof value);
    return UNLIKELY(swapped) ? __builtin_bswap16(value) : value;
}

static ALWAYS_INLINE uint32_t load_u32(const uint8_t *at, bool swapped)
{
    uint32_t value;
    memcpy(&value, at, sizeof value);
    return UNLIKELY(swapped) ? __builtin_bswap32(value) : value;
}

static ALWAYS_INLINE uint64_t load_u64(const uint8_t *at, bool swapped)
{
    uint64_t value;
    memcpy(&value, at, sizeof value);
    return UNLIKELY(swapped) ? __builtin_bswap64(value) : value;
}

// A word is as wide as the writer's addresses: 32 or 64 bits.
static ALWAYS_INLINE uint64_t load_word(const uint8_t *at, bool is_64_bit, bool swapped)
{
    return is_64_bit ? load_u64(at, swapped) : load_u32(at, swapped);
}

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

struct cursor {
    const uint8_t *at;
    size_t left;
    bool swapped;
    bool overrun;
};

static inline struct cursor cursor_over(struct bytes bytes, bool swapped)
{
    return (struct cursor){
        .at = bytes.data, .left = bytes.size, .swapped = swapped, .overrun = false};
}

// The next `size` bytes, or none if fewer are left.
static ALWAYS_INLINE struct bytes cursor_take(struct cursor *cursor, uint64_t size)
{
    if (UNLIKELY(size > cursor->left)) {
        cursor->left = 0;
        cursor->overrun = true;
        return (struct bytes){0};
    }
    struct bytes taken = {cursor->at, size};
    if (size)
        cursor->at += size;
    cursor->left -= size;
    return taken;
}

static ALWAYS_INLINE struct bytes cursor_take_array(struct cursor *cursor, uint64_t count,
                                                    size_t item_size)
{
    uint64_t size = 0;
    return cursor_take(cursor, __builtin_mul_overflow(count, item_size, &size) ? UINT64_MAX : size);
}

static inline struct bytes cursor_rest(struct cursor *cursor)
{
    return cursor_take(cursor, cursor->left);
}

static ALWAYS_INLINE uint8_t cursor_u8(struct cursor *cursor)
{
    struct bytes field = cursor_take(cursor, 1);
    return field.size ? field.data[0] : 0;
}

static ALWAYS_INLINE uint16_t cursor_u16(struct cursor *cursor)
{
    struct bytes field = cursor_take(cursor, 2);
    return field.size ? load_u16(field.data, cursor->swapped) : 0;
}

static ALWAYS_INLINE uint32_t cursor_u32(struct cursor *cursor)
{
    struct bytes field = cursor_take(cursor, 4);
    return field.size ? load_u32(field.data, cursor->swapped) : 0;
}

static ALWAYS_INLINE uint64_t cursor_u64(struct cursor *cursor)
{
    struct bytes field = cursor_take(cursor, 8);
    return field.size ? load_u64(field.data, cursor->swapped) : 0;
}

static ALWAYS_INLINE uint64_t cursor_word(struct cursor *cursor, bool is_64_bit)
{
    return is_64_bit ? cursor_u64(cursor) : cursor_u32(cursor);
}

static inline uint64_t cursor_uleb128(struct cursor *cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = cursor_u8(cursor);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (!(byte & 0x80))
            return value;
    }
    cursor_take(cursor, UINT64_MAX);
    return 0;
}

static inline int64_t cursor_sleb128(struct cursor *cursor)
{
    size_t left = cursor->left;
    uint64_t value = cursor_uleb128(cursor);
    size_t bits = 7 * (left - cursor->left);
    return bits && bits < 64 ? (int64_t)(value << (64 - bits)) >> (64 - bits) : (int64_t)value;
}

// A NUL-terminated string, in place; "" and an overrun if the NUL is missing.
static inline const char *cursor_string(struct cursor *cursor)
{
    size_t length = bytes_before_nul((struct bytes){cursor->at, cursor->left}).size;
    struct bytes text = cursor_take(cursor, length + 1);
    return text.size ? (const char *)text.data : "";
}
