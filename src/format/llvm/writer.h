// Writes an indexed profile.
#pragma once

#include "base/buffer.h"
#include "format/llvm/indexed.h"

struct llvm_function {
    struct llvm_function_key {
        uint64_t name_hash, hash;
    } key;
    const char *name;
    uint64_t *counters; // followed by a word for each byte of the bitmap
    uint32_t counter_count, bitmap_size;
    uint32_t first_site, site_counts[LLVM_SITE_KINDS]; // its sites follow each other by kind
};

// The values of a site, commonest first.
struct llvm_site {
    const struct llvm_value *values;
    size_t count;
};

struct llvm_contents {
    uint32_t version, variant;
    VECTOR(const struct llvm_function *) functions; // those of one name together
    const struct llvm_site *sites;
    VECTOR(struct bytes) build_ids;
    string_list vtable_names;
};

// Leaves out what the version has no place for, and a site's values beyond LLVM_MOST_VALUES.
// `file` is empty.
void llvm_write_indexed(const struct llvm_contents *contents, struct buffer *file);
