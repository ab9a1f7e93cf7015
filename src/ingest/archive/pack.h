// Writes findings as an archive: a tar in one zstd frame, whose checksum guards all of it.
#pragma once

#include "base/progress.h"
#include "code/findings.h"

// Leaves the findings sorted, each once, and with their members. Equal contents share a member.
MUST_CHECK struct error *archive_pack(struct findings *findings, int descriptor, unsigned jobs,
                                      struct progress *progress, uint64_t *packed_size);
