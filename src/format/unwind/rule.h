// How to find a caller's registers from those at one instruction of its callee.
//
// All starts from the canonical frame address, the CFA: the stack pointer just before the call.
// Registers go by their DWARF numbers.
#pragma once

#include "format/unwind/frame_table.h"

enum {
    UNWIND_REGISTERS = 32 // the general ones of any architecture; no other leads to a caller
};

enum recovery_kind {
    RECOVER_UNCHANGED,
    RECOVER_NOTHING,
    RECOVER_AT_OFFSET,     // it is saved at the CFA plus `value`
    RECOVER_AS_OFFSET,     // it is the CFA plus `value`
    RECOVER_FROM_REGISTER, // it is in register `value`
    // An expression, at offset `value` of the rule's section, gives where it is saved or what it
    // is.
    RECOVER_AT_EXPRESSION,
    RECOVER_AS_EXPRESSION,
};

struct recovery {
    uint32_t kind; // enum recovery_kind
    int32_t value;
};

// Rules that say the same are the same bytes, so they can be a map's keys.
struct unwind_rule {
    const struct frame_section *section; // NULL if the rule has no expressions
    uint32_t changed;                    // a bit for each register that is not unchanged
    int32_t cfa_value;                   // an offset from the register, or that of an expression
    int32_t cfa_addend;                  // see `cfa_is_saved`
    uint16_t cfa_register, return_register;
    uint16_t cfa_is_expression, is_signal_frame;
    // No table says the following.
    uint16_t cfa_is_saved;  // register and offset lead to a word, to which the addend is added
    bool may_switch_stacks; // so the caller's frame need not be in a copy of this stack
    bool is_inferred;       // from the instructions
    struct recovery registers[UNWIND_REGISTERS];
};

// From the first address to the last.
struct code_extent {
    code_address first, last;
};

// False where the table has no entry, or one that cannot be read. The rule borrows the table, and
// holds for all of `extent`.
bool unwind_rule_find(const struct frame_table *table, code_address address,
                      struct unwind_rule *rule, struct code_extent *extent);

static inline void unwind_rule_set(struct unwind_rule *rule, uint64_t number,
                                   struct recovery recovery)
{
    if (number >= UNWIND_REGISTERS)
        return;
    rule->registers[number] = recovery;
    rule->changed &= ~(1U << number);
    rule->changed |= (uint32_t)(recovery.kind != RECOVER_UNCHANGED) << number;
}
