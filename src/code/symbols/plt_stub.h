// The few instruction sequences that linkers write as PLT stubs.
#pragma once

#include "code/elf/elf_file.h"

struct plt_stub {
    code_address slot; // of the GOT, through which it jumps
    size_t size;       // without padding; zero if these bytes start no stub
};

struct plt_dialect {
    uint16_t machine;
    uint16_t alignment; // of stubs
    uint32_t ifunc_relocation;
    struct plt_stub (*read)(const struct elf_file *file, struct bytes code, code_address address);
};

// NULL for an architecture whose stubs are not known.
const struct plt_dialect *plt_dialect_of(const struct elf_file *file);
