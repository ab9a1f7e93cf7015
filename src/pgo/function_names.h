// The names of a profile's functions as programmers wrote them, each demangled when it is needed.
#pragma once

#include "pgo/merged.h"

// A profile puts "file:", or since LLVM 18 "file;", before the name of a local function.
struct pgo_name {
    uint64_t key; // its hash
    const char *raw;
    const char *whole, *own; // demangled, with the file and without
    const char *file;        // or NULL
};

struct pgo_names {
    MAP(struct pgo_name) by_hash;
    struct arena *arena;
};

void pgo_names_init(struct pgo_names *names, const struct merged *merged, struct arena *arena);
void pgo_names_deinit(struct pgo_names *names);

// All NULL where no function has the hash.
struct pgo_name pgo_name_of(struct pgo_names *names, uint64_t name_hash);
