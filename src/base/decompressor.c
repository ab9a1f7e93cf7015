#include "base/decompressor.h"

#include "base/memory.h"

#include <isa-l/igzip_lib.h>
#include <lzma.h>
#include <zstd.h>

enum {
    MAX_XZ_MEMORY = 1 << 30
};

enum stream_state {
    STREAM_GOES_ON,
    STREAM_ENDED,
    STREAM_DAMAGED
};

struct decompressor {
    enum compression method;
    enum stream_state state;
    struct cursor packed;
    struct inflate_state *deflate;
    ZSTD_DCtx *zstd;
    lzma_stream xz;
};

struct room {
    uint8_t *at;
    size_t left;
};

struct decompressor *decompressor_create(enum compression method, struct bytes packed)
{
    struct decompressor *decompressor = allocate(1, sizeof *decompressor);
    *decompressor = (struct decompressor){
        .method = method, .state = STREAM_GOES_ON, .packed = cursor_over(packed, false)};
    bool is_ready = packed.size;
    if (method == COMPRESSION_ZSTD) {
        decompressor->zstd = ZSTD_createDCtx();
        is_ready &= decompressor->zstd != NULL;
    } else if (method == COMPRESSION_XZ) {
        is_ready &= lzma_stream_decoder(&decompressor->xz, MAX_XZ_MEMORY, 0) == LZMA_OK;
    } else {
        decompressor->deflate = allocate(1, sizeof *decompressor->deflate);
        isal_inflate_init(decompressor->deflate);
        decompressor->deflate->crc_flag = method == COMPRESSION_GZIP ? ISAL_GZIP : ISAL_ZLIB;
    }
    decompressor->state = is_ready ? STREAM_GOES_ON : STREAM_DAMAGED;
    return decompressor;
}

void decompressor_destroy(struct decompressor *decompressor)
{
    if (!decompressor)
        return;
    free(decompressor->deflate);
    ZSTD_freeDCtx(decompressor->zstd);
    lzma_end(&decompressor->xz);
    free(decompressor);
}

static void advance(struct cursor *packed, size_t read, struct room *room, size_t written)
{
    cursor_take(packed, read);
    *room = (struct room){room->at + written, room->left - written};
}

static enum stream_state run_deflate(struct inflate_state *stream, struct cursor *packed,
                                     struct room *room)
{
    stream->next_in = (uint8_t *)packed->at;
    stream->avail_in = MINIMUM(packed->left, INT32_MAX);
    stream->next_out = room->at;
    stream->avail_out = MINIMUM(room->left, INT32_MAX);
    if (isal_inflate(stream) != ISAL_DECOMP_OK)
        return STREAM_DAMAGED;
    advance(packed, stream->next_in - packed->at, room, stream->next_out - room->at);
    return stream->block_state == ISAL_BLOCK_FINISH ? STREAM_ENDED : STREAM_GOES_ON;
}

// Linkers that compress on several threads write several frames.
static enum stream_state run_zstd(ZSTD_DCtx *stream, struct cursor *packed, struct room *room)
{
    ZSTD_inBuffer in = {packed->at, packed->left};
    ZSTD_outBuffer out = {room->at, room->left};
    size_t unfinished = ZSTD_decompressStream(stream, &out, &in);
    if (ZSTD_isError(unfinished))
        return STREAM_DAMAGED;
    advance(packed, in.pos, room, out.pos);
    return unfinished || packed->left ? STREAM_GOES_ON : STREAM_ENDED;
}

static enum stream_state run_xz(lzma_stream *stream, struct cursor *packed, struct room *room)
{
    stream->next_in = packed->at;
    stream->avail_in = packed->left;
    stream->next_out = room->at;
    stream->avail_out = room->left;
    lzma_ret result = lzma_code(stream, LZMA_FINISH);
    advance(packed, stream->next_in - packed->at, room, stream->next_out - room->at);
    return result == LZMA_OK ? STREAM_GOES_ON
                             : (result == LZMA_STREAM_END ? STREAM_ENDED : STREAM_DAMAGED);
}

static enum stream_state run(struct decompressor *decompressor, struct room *room)
{
    switch (decompressor->method) {
    case COMPRESSION_ZSTD: return run_zstd(decompressor->zstd, &decompressor->packed, room);
    case COMPRESSION_XZ: return run_xz(&decompressor->xz, &decompressor->packed, room);
    default: return run_deflate(decompressor->deflate, &decompressor->packed, room);
    }
}

size_t decompressor_read(struct decompressor *decompressor, void *room, size_t size)
{
    struct room rest = {room, size};
    while (rest.left && decompressor->state == STREAM_GOES_ON) {
        size_t to_do = decompressor->packed.left + rest.left;
        decompressor->state = run(decompressor, &rest);
        bool is_stuck = decompressor->packed.left + rest.left == to_do;
        if (is_stuck && decompressor->state == STREAM_GOES_ON)
            decompressor->state = STREAM_DAMAGED;
    }
    return size - rest.left;
}

bool decompressor_finish(struct decompressor *decompressor)
{
    uint8_t surplus = 0;
    return !decompressor_read(decompressor, &surplus, 1) && decompressor->state == STREAM_ENDED;
}
