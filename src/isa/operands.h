// All that an instruction reads and writes, and how it computes its result, for following values
// through a function. Only x86-64 has this.
#pragma once

#include "isa/effect.h"

// General registers are numbered as in effect.h, in the order of their encoding.
enum {
    REGISTER_RAX = 1,
    REGISTER_RCX,
    REGISTER_RDX,
    REGISTER_RBX,
    REGISTER_RSP,
    REGISTER_RBP,
    REGISTER_RSI,
    REGISTER_RDI,
    REGISTER_R8,
    REGISTER_R9,
    GENERAL_REGISTERS = 16,
    FIRST_VECTOR_REGISTER = GENERAL_REGISTERS + 1,
    FIRST_MASK_REGISTER = FIRST_VECTOR_REGISTER + 32,
    REGISTER_FLAGS = FIRST_MASK_REGISTER + 8,
    REGISTER_X87, // its whole stack
    REGISTER_COUNT
};

// A comparison is a subtraction, and a test an "and", that has no result but the flags.
enum operation {
    OPERATION_OTHER,
    OPERATION_COPY, // a narrower source is extended with zeros
    OPERATION_EXTEND_SIGN,
    OPERATION_ADDRESS, // the result is the memory operand's address
    OPERATION_ADD,
    OPERATION_SUBTRACT,
    OPERATION_MULTIPLY,
    OPERATION_AND,
    OPERATION_OR,
    OPERATION_XOR,
    OPERATION_SHIFT_LEFT,
    OPERATION_SHIFT_RIGHT,
    OPERATION_SHIFT_RIGHT_SIGNED,
    OPERATION_MULTIPLY_ADD,
    OPERATION_DIVIDE, // the second source is the divisor
    OPERATION_SQUARE_ROOT,
    OPERATION_SELECT, // a conditional move, minimum or maximum
    OPERATION_PAUSE,
};

enum operand_kind {
    OPERAND_NONE,
    OPERAND_REGISTER,
    OPERAND_MEMORY,
    OPERAND_CONSTANT
};

struct operand {
    int64_t constant;
    enum operand_kind kind;
    uint8_t number; // of a register
    uint8_t size;   // in bytes
};

// At base + index * scale + offset. One that is relative to the program counter has no base, and
// its code address as the offset. What push, pop, call and return do to the stack is left out.
struct memory_operand {
    int64_t offset;
    uint8_t base, index, scale; // the index of a gather is a vector register
    uint8_t size;               // in bytes; of a gather or broadcast, one element's
    bool is_read, is_written;
    bool is_relative, is_thread_local;
};

struct operands {
    // A register_bit for each. `reads` leaves out the address, and a call writes all that its
    // callee may.
    uint64_t reads, writes;
    enum operation operation;
    bool is_exact;  // it is that operation of the sources, as whole numbers of `size` bytes
    uint8_t result; // a register; none if it goes to memory or only to the flags
    uint8_t size;
    uint8_t latency;        // in cycles, without the load, on the quickest of recent processors
    bool is_taken_if_equal; // of a conditional branch
    bool is_avx;            // a vector instruction in the encoding of AVX or AVX-512
    struct operand sources[2];
    struct memory_operand memory;
};

static inline bool operands_touch_memory(const struct operands *operands)
{
    return operands->memory.is_read || operands->memory.is_written;
}

static inline bool is_general_register(unsigned number)
{
    return number != NO_REGISTER && number <= GENERAL_REGISTERS;
}

bool architecture_has_operands(struct architecture architecture);

// Reads the instruction at the start of `code`, which is not empty. The decoder's architecture must
// have operands.
void decoder_operands(struct decoder *decoder, struct bytes code, code_address address,
                      struct operands *operands);

// Also a scatter: its index is a vector, with an address for each lane.
static inline bool memory_is_gather(const struct memory_operand *memory)
{
    return memory->index && !is_general_register(memory->index);
}
