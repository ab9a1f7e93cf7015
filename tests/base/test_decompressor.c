#include "support/unit.h"

#include "base/buffer.h"
#include "base/decompressor.h"

#include <isa-l/igzip_lib.h>
#include <lzma.h>
#include <zstd.h>

enum {
    CONTENT_SIZE = 150000, // several windows of deflate
    PACKED_ROOM = 2 * CONTENT_SIZE,
    ROUNDS = 40
};

static size_t pack(enum compression method, uint8_t *content, uint8_t *packed)
{
    size_t size = 0;
    if (method == COMPRESSION_XZ) {
        assert_int_equal(lzma_easy_buffer_encode(0, LZMA_CHECK_CRC32, NULL, content, CONTENT_SIZE,
                                                 packed, &size, PACKED_ROOM),
                         LZMA_OK);
    } else if (method == COMPRESSION_ZSTD) {
        ZSTD_CCtx *context = ZSTD_createCCtx();
        ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, true);
        for (size_t half = CONTENT_SIZE / 2, at = 0; at < CONTENT_SIZE; at += half)
            size += ZSTD_compress2(context, packed + size, PACKED_ROOM - size, content + at, half);
        ZSTD_freeCCtx(context);
    } else {
        SCOPED_FREE struct isal_zstream *stream = allocate(1, sizeof *stream);
        isal_deflate_stateless_init(stream);
        stream->level = 1;
        stream->gzip_flag = method == COMPRESSION_GZIP ? IGZIP_GZIP : IGZIP_ZLIB;
        stream->next_in = content;
        stream->avail_in = CONTENT_SIZE;
        stream->next_out = packed;
        stream->avail_out = PACKED_ROOM;
        assert_int_equal(isal_deflate_stateless(stream), COMP_OK);
        size = stream->total_out;
    }
    return size;
}

// Whether it was taken for whole, in which case it must be right.
static bool unpack(enum compression method, struct bytes packed, const uint8_t *content,
                   uint64_t *seed)
{
    SCOPED_FREE uint8_t *room = allocate(CONTENT_SIZE, 1);
    struct decompressor *decompressor = decompressor_create(method, packed);
    size_t filled = 0;
    for (size_t read = 1; read; filled += read) {
        size_t piece = 1 + random_below(seed, 1 << random_below(seed, 17));
        read =
            decompressor_read(decompressor, room + filled, MINIMUM(piece, CONTENT_SIZE - filled));
    }
    bool is_whole = decompressor_finish(decompressor) && filled == CONTENT_SIZE;
    decompressor_destroy(decompressor);
    if (is_whole)
        assert_memory_equal(room, content, CONTENT_SIZE);
    return is_whole;
}

TEST(pieces_make_up_the_content_and_damage_shows)
{
    uint64_t seed = 1;
    SCOPED_FREE uint8_t *content = allocate(CONTENT_SIZE, 1), *packed = allocate(PACKED_ROOM, 1);
    for (size_t i = 0; i < CONTENT_SIZE; i++)
        content[i] = i > 30000 && i % 16 < 12 ? content[i - 30000] : random_below(&seed, 20);
    for (enum compression method = COMPRESSION_ZLIB; method <= COMPRESSION_XZ; method++) {
        size_t size = pack(method, content, packed);
        assert_false(unpack(method, (struct bytes){0}, content, &seed));
        assert_false(unpack(method, (struct bytes){packed, size - 1}, content, &seed));
        for (int round = 0; round < ROUNDS; round++) {
            assert_true(unpack(method, (struct bytes){packed, size}, content, &seed));
            size_t at = random_below(&seed, size);
            assert_false(unpack(method, (struct bytes){packed, at}, content, &seed));
            packed[at] ^= 1 << round % 8;
            unpack(method, (struct bytes){packed, size}, content, &seed);
            packed[at] ^= 1 << round % 8;
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pieces_make_up_the_content_and_damage_shows)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
