#include "code/flow/slicer.h"

#include <elf.h>

enum {
    MAX_PAIR_DISTANCE = 512,
    MAX_FRAME_PAIR_DISTANCE = 32, // the frame pointer is rarely used so, and often searched for
    STEPS_PER_INSTRUCTION = 1024,
};

void slicer_init(struct slicer *slicer, struct flow_reader *reader, const struct flow_graph *graph)
{
    size_t count = graph->instructions.count;
    *slicer = (struct slicer){.reader = reader,
                              .graph = graph,
                              .previous = allocate_ids(count),
                              .is_target = allocate(count, sizeof *slicer->is_target),
                              .effect_ids = allocate(count, sizeof *slicer->effect_ids),
                              .steps_left = count * STEPS_PER_INSTRUCTION};
}

void slicer_deinit(struct slicer *slicer)
{
    free(slicer->previous);
    free(slicer->is_target);
    free(slicer->effect_ids);
    vector_deinit(&slicer->effects);
}

static struct effect read_effect(const struct slicer *slicer, code_address address)
{
    struct effect effect = {0};
    struct bytes code = image_bytes(slicer->reader->image, address);
    if (code.size)
        decoder_effect(slicer->reader->decoder, code, address, &effect);
    return effect;
}

// i386 code learns its own address from a call: to a thunk that loads its return address, or to
// the next instruction, which pops it.
//
//     call __x86.get_pc_thunk.bx         call 1f
//                                    1:  pop  %ebx
static void recognise_own_address(const struct slicer *slicer, uint32_t id, struct effect *effect)
{
    const struct instruction *own = &slicer->graph->instructions.items[id];
    uint64_t popped = effect->clobbers & ~register_bit(effect->result);
    if (id > 0 && own[-1].flow == FLOW_CALL && own[-1].target == own->address && popped) {
        *effect = (struct effect){.offset = (int64_t)own->address,
                                  .kind = EFFECT_PAGE,
                                  .result = __builtin_ctzll(popped)};
    } else if (own->flow == FLOW_CALL && own->has_target) {
        struct effect first = read_effect(slicer, own->target);
        if (first.kind == EFFECT_LOAD && first.is_frame && !first.offset && !first.index)
            *effect = (struct effect){.offset = (int64_t)(own->address + own->length),
                                      .kind = EFFECT_PAGE,
                                      .result = first.result};
    }
}

const struct effect *slicer_effect(struct slicer *slicer, uint32_t id)
{
    if (UNLIKELY(!slicer->effect_ids[id])) {
        struct effect effect = read_effect(slicer, slicer->graph->instructions.items[id].address);
        if (slicer->reader->architecture.machine == EM_386)
            recognise_own_address(slicer, id, &effect);
        vector_push(&slicer->effects, effect);
        slicer->effect_ids[id] = slicer->effects.count;
    }
    return &slicer->effects.items[slicer->effect_ids[id] - 1];
}

uint32_t slicer_step_back(struct slicer *slicer, uint32_t id)
{
    if (!slicer->steps_left)
        return NO_ID;
    slicer->steps_left--;
    return slicer->previous[id];
}

static bool changes(const struct effect *effect, unsigned number)
{
    return effect_sets(effect, number) || (effect->clobbers & register_bit(number));
}

uint32_t slicer_find_writer(struct slicer *slicer, uint32_t id, unsigned number, uint32_t distance)
{
    while (number && distance-- > 0 && (id = slicer_step_back(slicer, id)) != NO_ID)
        if (changes(slicer_effect(slicer, id), number))
            return id;
    return NO_ID;
}

unsigned slicer_find_stored(struct slicer *slicer, uint32_t *id, const struct effect *load)
{
    int64_t offset = load->offset;
    while ((*id = slicer_step_back(slicer, *id)) != NO_ID) {
        const struct effect *effect = slicer_effect(slicer, *id);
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

bool slicer_complete_address(struct slicer *slicer, uint32_t instruction, code_address *address)
{
    const struct effect effect = *slicer_effect(slicer, instruction);
    if (effect.index || effect.compares ||
        (effect.kind != EFFECT_SUM && effect.kind != EFFECT_LOAD && effect.kind != EFFECT_STORE))
        return false;
    uint32_t writer =
        slicer_find_writer(slicer, instruction, effect.base,
                           effect.is_frame ? MAX_FRAME_PAIR_DISTANCE : MAX_PAIR_DISTANCE);
    if (writer == NO_ID || slicer_effect(slicer, writer)->kind != EFFECT_PAGE)
        return false;
    *address = (uint64_t)slicer_effect(slicer, writer)->offset + effect.offset;
    return true;
}
