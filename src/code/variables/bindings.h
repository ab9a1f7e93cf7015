// Where one function keeps its variables, and those of the calls that were inlined into it.
#pragma once

#include "code/flow/flow.h"
#include "code/variables/globals.h"

enum {
    // As a binding's register: the stack pointer before the function was called.
    CALL_FRAME_ADDRESS = UINT8_MAX
};

// What a register or some memory holds before each of a run of instructions.
struct binding {
    uint32_t first_instruction, end_instruction;
    uint32_t scope;
    bool needs_scope; // it holds only for those of them that are in its scope
    uint8_t number;   // of the register, as in isa/operands.h

    // The user would sooner know where its value came from: it is a library's variable, the
    // compiler's, or in an inlined call `this` or a reference to a scalar.
    bool is_weak;

    // A register holds `content` plus `offset`. Memory lies at `offset` from the register, and
    // holds `size` bytes of `content` from `part_offset` on.
    const struct expression *content;
    int64_t offset;
    uint64_t part_offset, size;
};

// A zeroed one has none.
struct bindings {
    VECTOR(struct binding) in_registers, in_memory; // those of outer scopes first

    // Blocks and inlined calls are numbered each before those inside it.
    id_list scope_ends;        // for each, the number after the last one inside it
    uint32_t *innermost_scope; // for each instruction
};

// Also tells `globals` of the function's static variables.
void bindings_read(struct bindings *bindings, struct globals *globals,
                   const struct flow_graph *graph, const struct debug_scope *function,
                   Dwarf_Die die);
void bindings_deinit(struct bindings *bindings);

static inline bool binding_is_in_scope(const struct bindings *bindings,
                                       const struct binding *binding, uint32_t instruction)
{
    uint32_t scope = bindings->innermost_scope[instruction];
    return !binding->scope ||
           (scope >= binding->scope && scope < bindings->scope_ends.items[binding->scope]);
}
