#include "code/files/inflate.h"

#include <libdeflate.h>
#include <lzma.h>
#include <zstd.h>
#include <zstd_errors.h>

enum {
    USUAL_RATIO = 16,
    MAX_CONTENT_SIZE = 1 << 30
};

enum outcome {
    INFLATED,
    NEEDS_ROOM,
    DAMAGED
};

// Inflates into the capacity that `content` has.
typedef enum outcome inflater(struct bytes stored, struct buffer *content);

static enum outcome inflate_xz(struct bytes stored, struct buffer *content)
{
    uint64_t memory_limit = MAX_CONTENT_SIZE;
    size_t read = 0;
    lzma_ret result =
        lzma_stream_buffer_decode(&memory_limit, 0, NULL, stored.data, &read, stored.size,
                                  (uint8_t *)content->items, &content->count, content->capacity);
    return result == LZMA_OK ? INFLATED : result == LZMA_BUF_ERROR ? NEEDS_ROOM : DAMAGED;
}

static enum outcome inflate_zstd(struct bytes stored, struct buffer *content)
{
    size_t result = ZSTD_decompress(content->items, content->capacity, stored.data, stored.size);
    if (ZSTD_isError(result))
        return ZSTD_getErrorCode(result) == ZSTD_error_dstSize_tooSmall ? NEEDS_ROOM : DAMAGED;
    content->count = result;
    return INFLATED;
}

static enum outcome inflate_gzip(struct bytes stored, struct buffer *content)
{
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    if (!decompressor)
        return DAMAGED;
    enum libdeflate_result result = libdeflate_gzip_decompress(
        decompressor, stored.data, stored.size, content->items, content->capacity, &content->count);
    libdeflate_free_decompressor(decompressor);
    if (result == LIBDEFLATE_SUCCESS)
        return INFLATED;
    return result == LIBDEFLATE_INSUFFICIENT_SPACE ? NEEDS_ROOM : DAMAGED;
}

static inflater *inflater_for(struct bytes stored)
{
    if (bytes_start_with(stored, "\3757zXZ"))
        return inflate_xz;
    if (bytes_start_with(stored, "\x28\xb5\x2f\xfd"))
        return inflate_zstd;
    return bytes_start_with(stored, "\x1f\x8b") ? inflate_gzip : NULL;
}

bool inflate_file(struct bytes stored, struct buffer *content)
{
    inflater *inflate = inflater_for(stored);
    enum outcome outcome = inflate ? NEEDS_ROOM : DAMAGED;
    // Room that is not written to costs nothing, so guesses are generous.
    for (size_t room = stored.size; outcome == NEEDS_ROOM;) {
        room = MINIMUM(room * USUAL_RATIO, MAX_CONTENT_SIZE);
        *content = (struct buffer){reallocate(NULL, room, 1), 0, room};
        outcome = inflate(stored, content);
        if (outcome != INFLATED) {
            vector_deinit(content);
            outcome = room < MAX_CONTENT_SIZE ? outcome : DAMAGED;
        }
    }
    return outcome == INFLATED;
}
