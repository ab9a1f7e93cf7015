// What an instruction does with whole words, as far as it takes to follow a stack frame through it.
// Registers go by their DWARF numbers.
#pragma once

#include "isa/calling.h"
#include "isa/decoder.h"

enum {
    MOST_MOVES = 3,
    OTHER_VALUE = 0xff // in place of a register: a constant, memory or a vector register
};

enum move_kind {
    MOVE_SUM,   // value = base + offset
    MOVE_LOAD,  // value = the word at base + offset
    MOVE_STORE, // the word at base + offset = value
};

struct move {
    uint8_t kind; // enum move_kind
    uint8_t value, base;
    int32_t offset;
};

struct moves {
    uint32_t clobbers; // a bit for each register that changes in another way, after the moves
    uint32_t count;
    struct move items[MOST_MOVES]; // in the order in which they happen
};

// `code` begins with `instruction`. A call counts together with its callee's return.
struct moves instruction_moves(const struct calling_convention *convention, struct decoder *decoder,
                               struct bytes code, const struct instruction *instruction);
