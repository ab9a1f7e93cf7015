#include "ingest/perf/inflater.h"

#include "base/memory.h"

#include <zstd.h>

enum {
    BLOCK_SIZE = 256 << 10,
    // Copies of idle stacks, the most compressible of real data, shrink some hundred times.
    MAX_RATIO = 2000,
    FREE_SIZE = 256 << 20,
};

static struct error *flush(struct inflater *inflater)
{
    if (inflater->spool.size > FREE_SIZE + MAX_RATIO * inflater->compressed_size)
        return error_create("expands more than the limit of %d times; record it without -z",
                            MAX_RATIO);
    TRY(spool_write(&inflater->spool, inflater->block, inflater->held));
    inflater->held = 0;
    return NULL;
}

struct error *inflater_add(struct inflater *inflater, struct bytes piece)
{
    if (!inflater->context) {
        inflater->context = ZSTD_createDCtx();
        if (!inflater->context)
            return error_create("out of memory");
        inflater->block = reallocate(NULL, BLOCK_SIZE, 1);
    }
    inflater->compressed_size += piece.size;
    for (ZSTD_inBuffer in = {piece.data, piece.size}; !inflater->is_corrupt;) {
        ZSTD_outBuffer out = {.dst = inflater->block, .size = BLOCK_SIZE, .pos = inflater->held};
        inflater->is_corrupt = ZSTD_isError(ZSTD_decompressStream(inflater->context, &out, &in));
        inflater->held = out.pos;
        if (out.pos == out.size)
            TRY(flush(inflater));
        else if (in.pos == in.size)
            break;
    }
    return NULL;
}

struct error *inflater_finish(struct inflater *inflater, struct mapped_file *file)
{
    TRY(flush(inflater));
    return spool_map(&inflater->spool, file);
}

void inflater_deinit(struct inflater *inflater)
{
    ZSTD_freeDCtx(inflater->context);
    free(inflater->block);
    spool_deinit(&inflater->spool);
}
