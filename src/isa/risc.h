// Architectures whose text comes from LLVM. Its C interface gives nothing else, so flow, traits and
// effects are read from the instruction's bits here, and loops can be found without it.
#pragma once

#include "isa/backend.h"

// All that one instruction says. Both parts arrive zero but for the address.
struct meaning {
    struct instruction instruction;
    struct effect effect;
};

// These leave the length zero where `code` is too short.
void aarch64_read(struct bytes code, struct meaning *meaning);
void riscv_read(struct bytes code, struct meaning *meaning);

static inline uint32_t bit_field(uint32_t word, unsigned high, unsigned low)
{
    return word >> low & ((2U << (high - low)) - 1);
}

static inline void meaning_set_branch(struct meaning *meaning, enum flow flow, int64_t distance)
{
    meaning->instruction.flow = flow;
    meaning->instruction.has_target = true;
    meaning->instruction.target = meaning->instruction.address + distance;
}
