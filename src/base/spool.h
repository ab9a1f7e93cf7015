// A stream cannot be divided among workers, so it is first written to a file that has no name.
#pragma once

#include "base/file.h"
#include "base/progress.h"

struct spool {
    bool is_open;
    int descriptor;
    uint64_t size;
};

// A zeroed spool is empty.
MUST_CHECK struct error *spool_write(struct spool *spool, const void *data, size_t size);

// Writes over as many bytes at the start.
MUST_CHECK struct error *spool_rewrite_start(const struct spool *spool, struct bytes start);

// Maps all that was written. The mapping outlives the spool.
MUST_CHECK struct error *spool_map(const struct spool *spool, struct mapped_file *file);

void spool_deinit(struct spool *spool);

// Maps what can be read from a descriptor, be it a file or a stream. A stream is read no further
// than its first bytes if `is_wanted` refuses those.
MUST_CHECK struct error *map_or_spool(int descriptor, bool (*is_wanted)(struct bytes start),
                                      struct progress *progress, struct mapped_file *file);
