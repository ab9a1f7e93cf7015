// Unpacks compressed bytes piece by piece, so that a reader can stop once it has what it needs.
#pragma once

#include "base/bytes.h"

enum compression {
    COMPRESSION_ZLIB,
    COMPRESSION_GZIP,
    COMPRESSION_ZSTD,
    COMPRESSION_XZ
};

struct decompressor;

// Borrows `packed`.
struct decompressor *decompressor_create(enum compression method, struct bytes packed);

// Accepts NULL.
void decompressor_destroy(struct decompressor *decompressor);

// Gives how much of `room` it filled, which is all unless the content ends or is damaged.
size_t decompressor_read(struct decompressor *decompressor, void *room, size_t size);

// The last call: whether all content has been read, and agrees with its checksum.
bool decompressor_finish(struct decompressor *decompressor);
