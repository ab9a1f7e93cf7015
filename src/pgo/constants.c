#include "pgo/constants.h"

#include "isa/effect.h"

#include <elf.h>

// Numbered as in struct effect.
struct argument_registers {
    uint8_t second, third;
};

struct registers {
    bool is_reached;
    uint64_t known; // a bit for each
    uint64_t values[PROGRAM_COUNTER + 1];
};

struct propagation {
    const struct flow_graph *graph;
    struct argument_registers arguments;
    struct effect *effects;
    struct registers *entries; // of each block
    id_list pending;
};

static struct argument_registers argument_registers(struct architecture architecture)
{
    switch (architecture.is_64_bit ? architecture.machine : EM_NONE) {
    case EM_X86_64: return (struct argument_registers){7, 3};  // rsi, rdx
    case EM_AARCH64: return (struct argument_registers){2, 3}; // x1, x2
    case EM_RISCV: return (struct argument_registers){11, 12}; // a1, a2
    default: return (struct argument_registers){NO_REGISTER};
    }
}

bool knows_argument_registers(struct architecture architecture)
{
    return argument_registers(architecture).second != NO_REGISTER;
}

static bool knows_both(const struct registers *registers, unsigned a, unsigned b)
{
    uint64_t both = (register_bit(a) | register_bit(b)) & ~register_bit(NO_REGISTER);
    return (registers->known & both) == both;
}

static void apply(const struct effect *effect, struct registers *registers)
{
    uint64_t index = registers->values[effect->index];
    // Small indices are the same at any size and sign.
    bool is_plain_index = !effect->index || (!effect->shift && (effect->size == 8 || index < 128));
    bool is_known =
        effect->kind == EFFECT_PAGE || (effect->kind == EFFECT_SUM && is_plain_index &&
                                        knows_both(registers, effect->base, effect->index));
    uint64_t value = effect->offset;
    if (effect->kind == EFFECT_SUM)
        value += registers->values[effect->base] + index;
    registers->known &= ~effect->clobbers;
    if (effect->result == NO_REGISTER || !effect_sets(effect, effect->result))
        return;
    registers->values[effect->result] = value;
    registers->known &= ~register_bit(effect->result);
    registers->known |= is_known ? register_bit(effect->result) : 0;
}

// `calls` is NULL until the blocks' entries are final.
static struct registers evaluate_block(const struct propagation *propagation, uint32_t id,
                                       constant_calls *calls)
{
    const struct flow_block *block = &propagation->graph->blocks.items[id];
    struct argument_registers arguments = propagation->arguments;
    struct registers registers = propagation->entries[id];
    for (uint32_t i = block->first_instruction; i <= flow_block_last(block); i++) {
        const struct instruction *instruction = &propagation->graph->instructions.items[i];
        if (instruction->flow == FLOW_CALL) {
            if (calls && knows_both(&registers, arguments.second, arguments.third))
                vector_push(calls,
                            (struct constant_call){.address = instruction->address,
                                                   .second = registers.values[arguments.second],
                                                   .third = registers.values[arguments.third]});
            registers.known &= ~(register_bit(arguments.second) | register_bit(arguments.third));
        }
        apply(&propagation->effects[i], &registers);
    }
    return registers;
}

static void merge_into_block(struct propagation *propagation, uint32_t block,
                             const struct registers *registers)
{
    struct registers *entry = &propagation->entries[block];
    uint64_t agreed = entry->known & registers->known;
    for (unsigned number = 0; number <= PROGRAM_COUNTER; number++)
        agreed &=
            entry->values[number] == registers->values[number] ? ~0ULL : ~register_bit(number);
    if (entry->is_reached && agreed == entry->known)
        return;
    if (entry->is_reached)
        entry->known = agreed;
    else
        *entry = *registers;
    vector_push(&propagation->pending, block);
}

static void propagate_from(struct propagation *propagation, uint32_t id)
{
    const struct flow_graph *graph = propagation->graph;
    const struct flow_block *block = &graph->blocks.items[id];
    struct registers registers = evaluate_block(propagation, id, NULL);
    for (uint32_t i = 0; i < block->edge_count; i++)
        merge_into_block(propagation, graph->edges.items[block->first_edge + i].to, &registers);
    uint32_t table = graph->steps[flow_block_last(block)].table;
    for (uint32_t i = 0; table != NO_ID && i < graph->tables.items[table].case_count; i++) {
        uint32_t target = graph->cases.items[graph->tables.items[table].first_case + i];
        merge_into_block(propagation, graph->steps[target].block, &registers);
    }
}

// Exception handlers are entered from nowhere that we see. Padding is not entered at all.
static bool is_entry(const struct flow_graph *graph, uint32_t id)
{
    const struct flow_block *block = &graph->blocks.items[id];
    return id == flow_entry_block(graph) ||
           (!block->is_reachable &&
            !(graph->instructions.items[flow_block_last(block)].traits & TRAIT_PADDING));
}

void find_constant_calls(struct image *image, struct decoder *decoder,
                         const struct flow_graph *graph, constant_calls *calls)
{
    SCOPED_FREE struct effect *effects = allocate(graph->instructions.count, sizeof *effects);
    SCOPED_FREE struct registers *entries = allocate(graph->blocks.count, sizeof *entries);
    struct propagation propagation = {.graph = graph,
                                      .arguments = argument_registers(image_architecture(image)),
                                      .effects = effects,
                                      .entries = entries};
    vector_each(instruction, &graph->instructions) {
        if (instruction->flow != FLOW_INVALID)
            decoder_effect(decoder, instruction_bytes(image, instruction), instruction->address,
                           &effects[vector_index(&graph->instructions, instruction)]);
    }
    for (uint32_t block = 0; block < graph->blocks.count; block++) {
        if (is_entry(graph, block))
            merge_into_block(&propagation, block, &(struct registers){.is_reached = true});
    }
    while (propagation.pending.count)
        propagate_from(&propagation, propagation.pending.items[--propagation.pending.count]);
    vector_deinit(&propagation.pending);
    for (uint32_t block = 0; block < graph->blocks.count; block++)
        evaluate_block(&propagation, block, calls);
}
