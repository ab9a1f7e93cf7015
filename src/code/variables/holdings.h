// Which variables hold a function's values: DWARF's bindings, laid over the value graph.
#pragma once

#include "code/values/value_graph.h"
#include "code/variables/bindings.h"

struct holdings {
    struct image *image;
    const struct value_graph *graph;
    const struct bindings *bindings;
    struct expressions *expressions;

    // For each instruction and general register, the best pointer that is bound to it, or NO_ID.
    // Those that lie at some distance from its base register also compete among themselves.
    uint32_t (*pointers)[GENERAL_REGISTERS + 1], *displaced_bases;
    bool *is_integer; // for each value, whether a variable of such a type holds it
    struct first_holder {
        const struct binding *binding; // of a pointer, or NULL
        uint32_t instruction;
    } * first_holders;                   // for each value
    struct adjacency memory_of_blocks;   // the bindings in memory that reach into each
    struct adjacency begun_in_registers; // the bindings that begin at each instruction
    struct inferred_frames *frames;
};

// Begin with one that has the first four members.
void holdings_init(struct holdings *holdings);
void holdings_deinit(struct holdings *holdings);

// Of the pointers that hold a value just before an instruction, the best; or NULL.
const struct binding *pointer_holding(const struct holdings *holdings, uint32_t value,
                                      uint32_t instruction);

// The same, of those that are the base register of its memory operand plus a constant, as an
// object is that follows its header.
const struct binding *displaced_base_of(const struct holdings *holdings, uint32_t instruction);

// Of all variables in a register just before an instruction, the best; or NULL.
const struct binding *variable_in_register(const struct holdings *holdings, unsigned number,
                                           uint32_t instruction);

// How far a register's value lies from `frame`. False if that is not a constant.
bool distance_from_frame(const struct holdings *holdings, uint32_t instruction, unsigned number,
                         uint32_t frame, int64_t *distance);

// What an instruction touches in the stack frame, at some distance from `frame`, which is a value
// that the stack pointer has had. NULL if no variable is there.
const struct expression *variable_in_frame(const struct holdings *holdings, uint32_t instruction,
                                           uint32_t frame, struct displacement at, bool *is_weak);
