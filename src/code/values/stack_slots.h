// The places in a function's frame that hold one value each, as spilled registers and the variables
// of unoptimised code do. They can be followed like registers.
#pragma once

#include "base/vector.h"
#include "isa/operands.h"

enum {
    MOST_STACK_SLOTS = 128
};

struct stack_slot {
    int64_t offset;
    uint8_t base, size;
    bool may_escape; // it lies above an address that was taken, so a callee could change it
};

typedef VECTOR(struct stack_slot) stack_slot_list;

// From the operands of all of a function's instructions. The most used come first.
void stack_slots_find(const struct operands *operands, size_t count, stack_slot_list *slots);

// The slot that a memory operand is, or NO_ID.
uint32_t stack_slot_of(const stack_slot_list *slots, const struct memory_operand *memory);
