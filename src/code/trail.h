// What a register holds at an instruction, found by going back along one path to the entry.
//
// One path is enough for addresses: a compiler that uses a register as the address of a table has
// put that address there on every path. That spares a data-flow analysis of the whole function.
#pragma once

#include "code/flow_private.h"
#include "isa/effect.h"

struct trail {
    struct flow_reader *reader;
    const struct flow_graph *graph;
    uint32_t *previous; // for each instruction, the one from which it was first reached, or NO_ID
    bool *is_target;    // for each instruction, whether it is known to be jumped to

    uint32_t *effect_ids; // for each instruction, its place in `effects` plus one, once it is read
    VECTOR(struct effect) effects;
    uint64_t steps_left; // keeps the time linear, whatever the code
};

// A jump to base + (entries[index] << shift).
struct table_access {
    code_address address, base;
    uint32_t stride;
    uint8_t entry_size, shift;
    bool is_signed;
    uint64_t count;  // the most entries that the index can reach; zero if nothing bounds it
    bool is_checked; // the code compares the index with `count`, so all of them are cases
};

void trail_init(struct trail *trail, struct flow_reader *reader, const struct flow_graph *graph);
void trail_deinit(struct trail *trail);

// Whether an indirect jump takes its target from a table.
bool trail_find_table(struct trail *trail, uint32_t jump, struct table_access *access);

// Whether an instruction puts a fixed address into a register.
bool trail_find_constant(struct trail *trail, uint32_t instruction, code_address *address);

// Whether an instruction adds the lower part to an address that adrp or auipc began.
bool trail_complete_address(struct trail *trail, uint32_t instruction, code_address *address);
