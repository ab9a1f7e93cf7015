// What LLVM's two kinds of instrumentation profile have in common.
//
// An instrumented program writes a *raw* profile, a dump of its counters. Compilers read an
// *indexed* one, a hash table on disk. Both hold a record for each function, which is known by the
// hash of its name and a hash of its control flow. Besides counters a function has *sites*, each
// with the values that were seen there and how often.
#pragma once

#include "base/bytes.h"
#include "base/error.h"

// How the program was instrumented: the upper half of a file's version word.
enum llvm_variant {
    LLVM_LOOP_ENTRIES = 1 << 23,
    LLVM_IR_LEVEL = 1 << 24, // -fprofile-generate; without it, -fprofile-instr-generate
    LLVM_CONTEXT_SENSITIVE = 1 << 25,
    LLVM_ENTRY_FIRST = 1 << 26,
    LLVM_CORRELATED = 1 << 27, // the records are in the binary's debug information
    LLVM_BYTE_COVERAGE = 1 << 28,
    LLVM_ENTRY_ONLY = 1 << 29,
    LLVM_MEMORY = 1 << 30,
};
#define LLVM_TEMPORAL (1U << 31)

enum llvm_site_kind {
    LLVM_CALL_TARGETS, // addresses in a raw profile, name hashes in an indexed one
    LLVM_COPY_SIZES,
    LLVM_VTABLES, // as call targets
    LLVM_SITE_KINDS
};

enum {
    LLVM_WORD = 8, // the size of a counter, and what most parts are padded to
    LLVM_UNKNOWN_TARGET = 0,
    LLVM_MOST_VALUES = UINT8_MAX, // of one site
};

struct llvm_value {
    uint64_t value, count;
};

// A function's sites of one kind, as stored.
struct llvm_sites {
    struct bytes sizes;  // a byte for each site: how many values it has
    struct bytes values; // two words each, as in struct llvm_value
};

// One function as stored. Its profile says how wide the counters and the bitmap's bytes are.
struct llvm_record {
    uint64_t name_hash, hash;
    runtime_address address; // zero if unknown
    uint32_t counter_count, bitmap_size;
    const uint8_t *counters, *bitmap; // the bitmap is for MC/DC coverage
    struct llvm_sites sites[LLVM_SITE_KINDS];
};

static inline uint64_t llvm_padding(uint64_t size)
{
    return -size % LLVM_WORD;
}

// Splits a version word. Refuses variants that we do not know.
MUST_CHECK struct error *llvm_read_version(uint64_t word, uint32_t *version, uint32_t *variant);

// Takes one function's value data and fills in the zeroed `sites`. False if it is not all there.
bool llvm_read_sites(struct cursor *cursor, struct llvm_sites sites[LLVM_SITE_KINDS]);

// Takes the next from a list of build-ids; none at its end.
struct bytes llvm_next_build_id(struct cursor *ids);

struct error *llvm_damaged(const char *part);
