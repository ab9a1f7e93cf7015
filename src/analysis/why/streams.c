#include "analysis/why/streams.h"

#include "analysis/why/observations.h"

enum {
    MOST_MOVING = 96, // accesses; the others of a larger loop go unmeasured
    STENCIL_REACH = 4 // steps
};

static uint32_t address_of(const struct evidence *evidence, uint32_t instruction)
{
    return evidence->values->instructions[instruction].address;
}

static void find_stream(struct evidence *evidence, moving_list *moving,
                        struct moving_access *access)
{
    access->stream = vector_index(moving, access);
    for (const struct moving_access *other = moving->items; other < access; other++) {
        int64_t offset = 0;
        if (other->stream == vector_index(moving, other) && other->step == access->step &&
            usual_distance(evidence, address_of(evidence, access->instruction),
                           address_of(evidence, other->instruction), &offset) &&
            offset != INT64_MIN && llabs(offset) / STENCIL_REACH < llabs(access->step)) {
            access->stream = other->stream;
            access->offset = offset;
            return;
        }
    }
}

void find_moving_accesses(struct evidence *evidence, moving_list *moving)
{
    vector_each(instruction, &evidence->instructions) {
        uint32_t address = address_of(evidence, *instruction);
        int64_t step = 0;
        if (moving->count < MOST_MOVING &&
            evolution_of(&evidence->evolution, address) == EVOLUTION_AFFINE &&
            usual_step(evidence, &evidence->evolution, address, &step) && step &&
            step > -INT32_MAX && step < INT32_MAX)
            find_stream(evidence, moving,
                        vector_push(moving, (struct moving_access){*instruction, step}));
    }
}
