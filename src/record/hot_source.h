// Keeps in the cache the source and debug files that a binary's samples fell in, so that the
// recording still shows their text after an edit and a rebuild. The recording gets only checksums.
#pragma once

#include "base/map.h"
#include "format/carried.h"

typedef MAP(struct {
    image_offset key;
    uint64_t count;
}) offset_counts;

// Stops taking new offsets when there are plenty.
static inline void offset_counts_add(offset_counts *counts, image_offset offset)
{
    enum {
        MAX_OFFSETS = 1 << 18
    };
    __auto_type entry =
        counts->count < MAX_OFFSETS ? map_entry(counts, offset) : map_find(counts, offset);
    if (entry)
        entry->count++;
}

// For a binary that ran at `path` and is in the cache. It takes only files that nothing speaks
// against, and none of the system's.
void hot_source_keep(const char *cache, const char *path, const struct fingerprint *fingerprint,
                     const offset_counts *hits, struct carried_writer *writer);
