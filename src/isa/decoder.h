// One machine instruction at a time: its length, where control goes next, and its text.
//
// Decoding and printing are apart because flow analysis decodes far more than anyone reads.
#pragma once

#include "base/bytes.h"
#include "base/error.h"
#include "isa/architecture.h"

enum syntax {
    SYNTAX_ATT,
    SYNTAX_INTEL,
    SYNTAX_NONE, // for a decoder that never prints, which spares loading LLVM
};

enum flow {
    FLOW_NEXT, // goes on to the following instruction
    FLOW_CONDITIONAL,
    FLOW_JUMP,
    FLOW_CALL,
    FLOW_RETURN,
    FLOW_SYSTEM_CALL,
    FLOW_TRAP,    // never goes on: ud2, hlt, int3
    FLOW_INVALID, // not an instruction
};

// Whether the following instruction is reached only from elsewhere.
static inline bool flow_ends(enum flow flow)
{
    return flow == FLOW_JUMP || flow == FLOW_RETURN || flow == FLOW_TRAP;
}

// What an instruction does, as far as that explains its cost.
enum trait {
    TRAIT_LOAD = 1 << 0,
    TRAIT_STORE = 1 << 1,
    TRAIT_FLOAT = 1 << 2,  // floating-point arithmetic
    TRAIT_DIVIDE = 1 << 3, // or a square root
    TRAIT_ATOMIC = 1 << 4,
    TRAIT_PADDING = 1 << 5,     // a no-op
    TRAIT_ONLY_MOVES = 1 << 6,  // with `vector_bits`: it copies or masks, and knows no elements
    TRAIT_MIXES_LANES = 1 << 7, // it builds a vector from elements, reorders or combines them
};

enum {
    // The `vector_bits` of SVE and RVV, whose width is the processor's choice.
    VECTOR_BITS_SCALABLE = UINT16_MAX
};

struct instruction {
    code_address address;
    code_address target;    // of a direct branch or call
    code_address reference; // what an operand relative to the program counter points at
    enum flow flow;
    uint16_t traits;
    uint16_t vector_bits; // the width of packed work; zero for scalar code
    uint8_t element_bits; // of that work; zero if not known
    uint8_t part_bits;    // what it moves to or from the low end of a vector register, if not all
    uint8_t length;       // at least 1, also when invalid
    bool has_target;
    bool has_reference;
};

enum {
    INSTRUCTION_TEXT_SIZE = 160
};

// Prefixes and mnemonic, one space, then the operands. A target is written as "0x401136".
struct instruction_text {
    char text[INSTRUCTION_TEXT_SIZE];
    uint8_t length;
    uint8_t mnemonic_length; // prefixes included
    // Where the target, or the whole operand behind `reference`, stands: a name can replace it.
    // The length is zero for an address that two instructions form together.
    uint8_t address_start, address_length;
};

// Any thread may use a decoder.
struct decoder;

MUST_CHECK struct error *decoder_create(struct architecture architecture, enum syntax syntax,
                                        struct decoder **decoder);
void decoder_destroy(struct decoder *decoder);

// Both read the instruction at the start of `code`, which lies at `address` and is not empty.
void decoder_decode(struct decoder *decoder, struct bytes code, code_address address,
                    struct instruction *instruction);
void decoder_print(struct decoder *decoder, struct bytes code, code_address address,
                   struct instruction_text *text);

// Whether these first bytes of an instruction can be jumped over, leaving the rest to run as it is.
bool are_prefixes(struct architecture architecture, struct bytes bytes);
