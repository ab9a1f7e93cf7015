// What the two halves of building a value graph share.
#pragma once

#include "code/values/stack_slots.h"
#include "code/values/value_graph.h"

enum {
    MOST_VARIABLES = REGISTER_COUNT + MOST_STACK_SLOTS
};

struct value_builder {
    struct value_graph *graph;
    stack_slot_list slots;
    uint32_t *held; // the value of each variable, at the instruction that is being read
};

// Gives it its form, and returns its id.
uint32_t add_value(struct value_graph *graph, struct value value);

// Adds the instruction's values, and updates what the variables hold.
void add_instruction_values(struct value_builder *builder, uint32_t instruction);

// False for most instructions, which then spoil none.
bool may_spoil_slots(const struct value_graph *graph, uint32_t instruction);

// Whether an instruction changes a slot in a way that is not followed.
bool spoils_slot(const struct value_graph *graph, uint32_t instruction,
                 const struct stack_slot *slot);
