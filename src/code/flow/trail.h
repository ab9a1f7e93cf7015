// What a register holds at an instruction, found by going back along one path to the entry.
//
// One path is enough for addresses: a compiler that uses a register as the address of a table has
// put that address there on every path. That spares a data-flow analysis of the whole function.
#pragma once

#include "code/flow/private.h"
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

void trail_init(struct trail *trail, struct flow_reader *reader, const struct flow_graph *graph);
void trail_deinit(struct trail *trail);

// Valid until the next call.
const struct effect *trail_effect(struct trail *trail, uint32_t id);

uint32_t trail_step_back(struct trail *trail, uint32_t id);

// The last instruction before `id` that changed the register, or NO_ID.
uint32_t trail_find_writer(struct trail *trail, uint32_t id, unsigned number, uint32_t distance);

// The register last stored to the place in the frame that `load` reads, if any. Moves `id` there.
unsigned trail_find_stored(struct trail *trail, uint32_t *id, const struct effect *load);

// Whether an instruction adds the lower part to an address that adrp or auipc began.
bool trail_complete_address(struct trail *trail, uint32_t instruction, code_address *address);
