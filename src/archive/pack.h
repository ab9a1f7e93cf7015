// Writes an archive: a tar in one zstd frame, whose checksum guards all of it.
#pragma once

#include "archive/contents.h"
#include "base/progress.h"

// Leaves the entries sorted, each once, and with their members. Equal contents share a member.
MUST_CHECK struct error *archive_pack(struct archive_contents *contents, int descriptor,
                                      unsigned jobs, struct progress *progress,
                                      uint64_t *packed_size);
