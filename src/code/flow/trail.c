#include "code/flow/trail.h"

#include <elf.h>

enum {
    MAX_PAIR_DISTANCE = 512,
    MAX_FRAME_PAIR_DISTANCE = 32, // the frame pointer is rarely used so, and often searched for
    STEPS_PER_INSTRUCTION = 1024,
};

void trail_init(struct trail *trail, struct flow_reader *reader, const struct flow_graph *graph)
{
    size_t count = graph->instructions.count;
    *trail = (struct trail){reader,
                            graph,
                            allocate_ids(count),
                            allocate(count, sizeof *trail->is_target),
                            allocate(count, sizeof *trail->effect_ids),
                            .steps_left = count * STEPS_PER_INSTRUCTION};
}

void trail_deinit(struct trail *trail)
{
    free(trail->previous);
    free(trail->is_target);
    free(trail->effect_ids);
    vector_deinit(&trail->effects);
}

static struct effect read_effect(const struct trail *trail, code_address address)
{
    struct effect effect = {0};
    struct bytes code = image_bytes(trail->reader->image, address);
    if (code.size)
        decoder_effect(trail->reader->decoder, code, address, &effect);
    return effect;
}

// i386 code learns its own address from a call: to a thunk that loads its return address, or to
// the next instruction, which pops it.
static void recognise_own_address(const struct trail *trail, uint32_t id, struct effect *effect)
{
    const struct instruction *own = &trail->graph->instructions.items[id];
    uint64_t popped = effect->clobbers & ~register_bit(effect->result);
    if (id > 0 && own[-1].flow == FLOW_CALL && own[-1].target == own->address && popped) {
        *effect = (struct effect){(int64_t)own->address, .kind = EFFECT_PAGE,
                                  .result = __builtin_ctzll(popped)};
    } else if (own->flow == FLOW_CALL && own->has_target) {
        struct effect first = read_effect(trail, own->target);
        if (first.kind == EFFECT_LOAD && first.is_frame && !first.offset && !first.index)
            *effect = (struct effect){(int64_t)(own->address + own->length), .kind = EFFECT_PAGE,
                                      .result = first.result};
    }
}

const struct effect *trail_effect(struct trail *trail, uint32_t id)
{
    if (UNLIKELY(!trail->effect_ids[id])) {
        struct effect effect = read_effect(trail, trail->graph->instructions.items[id].address);
        if (trail->reader->architecture.machine == EM_386)
            recognise_own_address(trail, id, &effect);
        vector_push(&trail->effects, effect);
        trail->effect_ids[id] = trail->effects.count;
    }
    return &trail->effects.items[trail->effect_ids[id] - 1];
}

uint32_t trail_step_back(struct trail *trail, uint32_t id)
{
    if (!trail->steps_left)
        return NO_ID;
    trail->steps_left--;
    return trail->previous[id];
}

static bool changes(const struct effect *effect, unsigned number)
{
    return effect_sets(effect, number) || (effect->clobbers & register_bit(number));
}

uint32_t trail_find_writer(struct trail *trail, uint32_t id, unsigned number, uint32_t distance)
{
    while (number && distance-- > 0 && (id = trail_step_back(trail, id)) != NO_ID)
        if (changes(trail_effect(trail, id), number))
            return id;
    return NO_ID;
}

unsigned trail_find_stored(struct trail *trail, uint32_t *id, const struct effect *load)
{
    int64_t offset = load->offset;
    while ((*id = trail_step_back(trail, *id)) != NO_ID) {
        const struct effect *effect = trail_effect(trail, *id);
        bool has_same_base = effect->base == load->base && !effect->index;
        if (effect->kind == EFFECT_STORE && has_same_base && effect->offset == offset)
            return effect->result;
        if (effect->second && has_same_base && effect->offset + effect->size == offset)
            return effect->second;
        if (effect->kind == EFFECT_SUM && has_same_base && effect->result == load->base)
            offset += effect->offset;
        else if (changes(effect, load->base))
            break;
    }
    return NO_REGISTER;
}

bool trail_complete_address(struct trail *trail, uint32_t instruction, code_address *address)
{
    const struct effect effect = *trail_effect(trail, instruction);
    if (effect.index || effect.compares ||
        (effect.kind != EFFECT_SUM && effect.kind != EFFECT_LOAD && effect.kind != EFFECT_STORE))
        return false;
    uint32_t writer =
        trail_find_writer(trail, instruction, effect.base,
                          effect.is_frame ? MAX_FRAME_PAIR_DISTANCE : MAX_PAIR_DISTANCE);
    if (writer == NO_ID || trail_effect(trail, writer)->kind != EFFECT_PAGE)
        return false;
    *address = (uint64_t)trail_effect(trail, writer)->offset + effect.offset;
    return true;
}
