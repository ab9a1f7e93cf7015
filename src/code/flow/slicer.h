// Backward slicing: finds what a register holds at an instruction, by going back along one path to
// the function's entry.
//
// One path is enough for addresses: a compiler that uses a register as the address of a table has
// put that address there on every path. That spares a data-flow analysis of the whole function.
#pragma once

#include "code/flow/private.h"
#include "isa/effect.h"

struct slicer {
    struct flow_reader *reader;
    const struct flow_graph *graph;
    uint32_t *previous; // for each instruction, the one from which it was first reached, or NO_ID
    bool *is_target;    // for each instruction, whether it is known to be jumped to

    uint32_t *effect_ids; // for each instruction, its index in `effects` plus one, once it is read
    VECTOR(struct effect) effects;
    uint64_t steps_left; // keeps the time linear, whatever the code
};

void slicer_init(struct slicer *slicer, struct flow_reader *reader, const struct flow_graph *graph);
void slicer_deinit(struct slicer *slicer);

// Valid until the next call.
const struct effect *slicer_effect(struct slicer *slicer, uint32_t id);

uint32_t slicer_step_back(struct slicer *slicer, uint32_t id);

// The last instruction before `id` that changed the register, or NO_ID.
uint32_t slicer_find_writer(struct slicer *slicer, uint32_t id, unsigned number, uint32_t distance);

// The register last stored to the stack slot that `load` reads, if any. Moves `id` there.
unsigned slicer_find_stored(struct slicer *slicer, uint32_t *id, const struct effect *load);

// Whether an instruction adds the lower part to an address that adrp or auipc began:
//
//     adrp x0, 0x41000
//     add  x0, x0, #0x230      gives 0x41230
bool slicer_complete_address(struct slicer *slicer, uint32_t instruction, code_address *address);
