// Compressed ELF files: kernel modules, and the symbols in a .gnu_debugdata section.
#pragma once

#include "base/buffer.h"
#include "base/bytes.h"

// Fills the empty `content` from an xz, zstd or gzip file. Gives false and leaves it empty for
// anything else, for a damaged file, and for one that holds more than 1 GiB.
bool inflate_file(struct bytes stored, struct buffer *content);
