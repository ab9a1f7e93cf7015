// One step from a frame to its caller's, over a copy of the stack.
#pragma once

#include "format/unwind/rule.h"

struct machine_state {
    runtime_address pc;
    uint32_t known; // a bit for each register
    uint64_t registers[UNWIND_REGISTERS];
};

static inline bool machine_state_knows(const struct machine_state *state, uint64_t number)
{
    return number < UNWIND_REGISTERS && (state->known >> number & 1);
}

static inline void machine_state_set(struct machine_state *state, unsigned number, uint64_t value)
{
    state->registers[number] = value;
    state->known |= 1U << number;
}

struct stack_copy {
    struct bytes bytes;
    runtime_address start;
    bool is_64_bit, swapped;
    bool was_too_short; // set by a read beyond its end
};

// False outside the copy.
static ALWAYS_INLINE bool stack_copy_read(struct stack_copy *stack, runtime_address address,
                                          uint64_t *word)
{
    uint64_t offset = address - stack->start;
    size_t size = stack->is_64_bit ? sizeof(uint64_t) : sizeof(uint32_t);
    if (UNLIKELY(offset >= stack->bytes.size || stack->bytes.size - offset < size)) {
        stack->was_too_short |= address >= stack->start;
        return false;
    }
    const uint8_t *at = stack->bytes.data + offset;
    *word = load_word(at, stack->is_64_bit, stack->swapped);
    return true;
}

// The registers that a step reads in order to recover those in `followed` and the return address.
uint32_t unwind_rule_reads(const struct unwind_rule *rule, uint32_t followed);

// Makes `state` the caller's, though of the saved registers only those in `followed`. False if its
// return address or its stack pointer cannot be found.
bool unwind_step(const struct unwind_rule *rule, unsigned stack_pointer, uint32_t followed,
                 struct stack_copy *stack, struct machine_state *state);
