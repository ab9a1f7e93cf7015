// LLVM's raw profiles, versions 5 to 11, of any pointer size and byte order.
//
// A raw profile is a header and then a copy of the sections that instrumentation added to one
// *module*: a program or a shared object. Modules that share a file append to it.
#pragma once

#include "format/llvm/record.h"

enum {
    LLVM_OLDEST_RAW = 5,
    LLVM_NEWEST_RAW = 11
};

struct llvm_raw {
    uint32_t version, variant;
    bool swapped, is_64_bit;
    bool has_uniformity; // counts of how often all lanes of a GPU took a block together
    struct bytes build_ids, names, vtable_names;
    struct cursor vtables;

    uint64_t records_left;
    struct cursor records;
    struct bytes counters, bitmaps;
    uint64_t counters_base, bitmaps_base; // what the next record's pointers count from
    uint64_t budget;                      // for counters, which records can share
    struct cursor rest;                   // the value data, and whatever follows the module
};

struct llvm_vtable {
    runtime_address address;
    uint64_t size, name_hash;
};

bool llvm_is_raw(struct bytes file);

// Reads the header of the module at the start of `bytes`.
MUST_CHECK struct error *llvm_raw_open(struct bytes bytes, struct llvm_raw *raw);

// Call it while there are `records_left`.
MUST_CHECK struct error *llvm_raw_next(struct llvm_raw *raw, struct llvm_record *record);

// False after the last.
bool llvm_raw_next_vtable(struct llvm_raw *raw, struct llvm_vtable *vtable);

// Once all records are read: the next module and those after it, or nothing.
struct bytes llvm_raw_following(const struct llvm_raw *raw);
