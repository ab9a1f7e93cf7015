// Decompresses one zstd stream, given piece by piece, into a spool. A zeroed inflater is ready.
#pragma once

#include "base/spool.h"

struct inflater {
    struct ZSTD_DCtx_s *context;
    uint8_t *block;
    size_t held;
    uint64_t compressed_size;
    struct spool spool;
    bool is_corrupt; // what came before the damage is kept
};

MUST_CHECK struct error *inflater_add(struct inflater *inflater, struct bytes piece);
MUST_CHECK struct error *inflater_finish(struct inflater *inflater, struct mapped_file *file);
void inflater_deinit(struct inflater *inflater);
