#include "code/elf/inflate.h"

#include "base/decompressor.h"

enum {
    USUAL_RATIO = 16,
    // A file may inflate to so many times its size and so many bytes more, and to no more than
    // this.
    MAX_RATIO = 256,
    SPARE_SIZE = 16 << 20,
    MAX_CONTENT_SIZE = 1 << 30
};

static struct decompressor *decompressor_for(struct bytes stored)
{
    if (bytes_start_with(stored, "\3757zXZ"))
        return decompressor_create(COMPRESSION_XZ, stored);
    if (bytes_start_with(stored, "\x28\xb5\x2f\xfd"))
        return decompressor_create(COMPRESSION_ZSTD, stored);
    if (bytes_start_with(stored, "\x1f\x8b"))
        return decompressor_create(COMPRESSION_GZIP, stored);
    return NULL;
}

bool inflate_file(struct bytes stored, struct buffer *content)
{
    struct decompressor *decompressor = decompressor_for(stored);
    if (!decompressor)
        return false;
    size_t most = MINIMUM(MAX_RATIO * (uint64_t)stored.size + SPARE_SIZE, MAX_CONTENT_SIZE);
    // Room that is not written to costs nothing, so guesses are generous.
    while (content->count == content->capacity && content->count < most) {
        size_t guess = MAXIMUM(stored.size, content->count) * USUAL_RATIO;
        content->capacity = MINIMUM(guess, most);
        content->items = reallocate(content->items, content->capacity, 1);
        content->count += decompressor_read(decompressor, content->items + content->count,
                                            content->capacity - content->count);
    }
    bool is_whole = decompressor_finish(decompressor);
    decompressor_destroy(decompressor);
    if (!is_whole)
        vector_deinit(content);
    return is_whole;
}
