// LLVM's indexed profiles, versions 4 to 14. They are little-endian.
//
// After the header come summaries of all counts, the buckets of a hash table whose keys are names,
// its index, and some smaller sections. A name has a record for each hash of control flow.
#pragma once

#include "format/llvm/record.h"

#define LLVM_INDEXED_MAGIC 0x8169666f72706cff // "lprofi" between two bytes that no text has

// The version that brought each change.
enum {
    LLVM_OLDEST_INDEXED = 4,
    LLVM_INDEXED_WITH_MEMORY = 8,
    LLVM_INDEXED_WITH_BUILD_IDS = 9,
    LLVM_INDEXED_WITH_MARKS = 9, // the two highest counts mean "hot" and "warm"
    LLVM_INDEXED_WITH_TRACES = 10,
    LLVM_INDEXED_WITH_BITMAPS = 11,
    LLVM_INDEXED_WITH_VTABLES = 12,
    LLVM_INDEXED_WITH_UNIFORMITY = 14, // and with bitmaps that take only their own bytes
    LLVM_NEWEST_INDEXED = 14,
};

struct llvm_indexed {
    uint32_t version, variant;
    struct bytes build_ids, vtable_names;
    bool has_uniformity; // in any record so far; see struct llvm_raw
    struct bytes name;   // of the record that was read last

    uint64_t names_left, names_left_in_bucket, name_hash;
    struct cursor buckets, records;
};

static inline uint64_t llvm_highest_count(uint32_t indexed_version)
{
    return indexed_version >= LLVM_INDEXED_WITH_MARKS ? UINT64_MAX - 2 : UINT64_MAX;
}

// How many bytes each byte of a record's bitmap takes.
static inline size_t llvm_bitmap_stride(uint32_t indexed_version)
{
    return indexed_version >= LLVM_INDEXED_WITH_UNIFORMITY ? 1 : LLVM_WORD;
}

bool llvm_is_indexed(struct bytes file);

MUST_CHECK struct error *llvm_indexed_open(struct bytes file, struct llvm_indexed *indexed);

static inline bool llvm_indexed_has_next(const struct llvm_indexed *indexed)
{
    return indexed->names_left || indexed->records.left;
}

MUST_CHECK struct error *llvm_indexed_next(struct llvm_indexed *indexed,
                                           struct llvm_record *record);
