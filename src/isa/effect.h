// What an instruction does to integer registers, the same for every architecture, and only as far
// as it takes to follow an address: into a jump table, or from adrp to the load that completes it.
#pragma once

#include "isa/decoder.h"

// Registers are numbered from 1, whatever part of them is used.
enum {
    NO_REGISTER = 0,      // reads as zero
    PROGRAM_COUNTER = 33, // the result of an indirect jump or call
};

// "The sum" is base + (index << shift) + offset.
enum effect_kind {
    EFFECT_OTHER,
    EFFECT_SUM,   // result = the sum
    EFFECT_PAGE,  // result = offset, the upper part of an address
    EFFECT_MASK,  // result = base & offset
    EFFECT_LOAD,  // result = addend + what is in memory at the sum
    EFFECT_STORE, // the result register goes to memory at the sum
};

// Between unsigned numbers.
enum relation {
    RELATION_OTHER,
    RELATION_BELOW,
    RELATION_AT_MOST,
    RELATION_AT_LEAST,
    RELATION_ABOVE,
};

struct effect {
    int64_t offset;
    uint64_t clobbers; // a bit for each register that changes in a way not told here
    enum effect_kind kind;
    uint8_t result, base, index, addend;
    int8_t shift;   // to the right if negative: RISC-V clears upper bits by shifting there and back
    uint8_t second; // a further register that is stored after the first
    uint8_t size;   // in bytes, of what is in memory or of the index of a sum
    bool is_signed; // that is extended by its sign
    bool is_frame;  // `base` is the stack or frame pointer

    // It compares what it loads, or else `base`, with `bound_register` + `bound`.
    bool compares;
    uint8_t bound_register;
    int64_t bound;
    enum relation taken_if; // of a conditional branch, about its own comparison or the last one
};

// Reads the instruction at the start of `code`, which is not empty.
void decoder_effect(struct decoder *decoder, struct bytes code, code_address address,
                    struct effect *effect);

// Whether an address takes two instructions, the first of which has EFFECT_PAGE.
bool forms_addresses_in_pairs(struct architecture architecture);

static inline uint64_t register_bit(unsigned number)
{
    return 1ULL << number;
}

static inline bool effect_sets(const struct effect *effect, unsigned number)
{
    return effect->result == number && effect->kind != EFFECT_STORE && effect->kind != EFFECT_OTHER;
}

static inline int64_t sign_extend(uint64_t value, unsigned bits)
{
    return (int64_t)(value << (64 - bits)) >> (64 - bits);
}
