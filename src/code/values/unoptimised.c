#include "code/values/unoptimised.h"

#include "code/values/stack_slots.h"

enum {
    FEWEST_SLOTS = 3,
    LOOP_ALIGNMENT = 8,
    REGISTER_R12 = REGISTER_R8 + 4,
    SAVED_HIGH_REGISTERS = 4
};

static const double least_share = 0.25;

// An optimiser uses these for whatever must outlast a call, and spills only when it has run out.
static bool uses_saved_registers(const struct value_graph *graph)
{
    uint64_t written = 0;
    for (size_t i = 0; i < graph->flow->instructions.count; i++) {
        if (graph->flow->instructions.items[i].flow != FLOW_CALL)
            written |= graph->operands[i].writes;
    }
    uint64_t saved = register_bit(REGISTER_RBX);
    for (unsigned i = 0; i < SAVED_HIGH_REGISTERS; i++)
        saved |= register_bit(REGISTER_R12 + i);
    return __builtin_popcountll(written & saved) > 2;
}

// Marks the slots that a block loads although it has just had their value in a register, with no
// call and no other store in between that could have changed them:
//
//     mov %eax,-0x14(%rbp)
//     mov -0x14(%rbp),%eax
static void mark_needless_loads(const struct value_graph *graph, const stack_slot_list *slots,
                                const struct flow_block *block, bool *is_reloaded)
{
    bool is_at_hand[MOST_STACK_SLOTS] = {0};
    for (uint32_t i = block->first_instruction; i <= flow_block_last(block); i++) {
        const struct operands *operands = &graph->operands[i];
        uint32_t slot =
            operands_touch_memory(operands) ? stack_slot_of(slots, &operands->memory) : NO_ID;
        if (slot != NO_ID) {
            is_reloaded[slot] |= is_at_hand[slot] && operands->memory.is_read;
            is_at_hand[slot] = true;
        } else if (operands->memory.is_written ||
                   graph->flow->instructions.items[i].flow == FLOW_CALL) {
            memset(is_at_hand, false, sizeof is_at_hand);
        }
    }
}

// Unoptimised code holds no variable in a register from one statement to the next. So no loop of
// it has a general register that goes round.
static bool carries_registers(const struct value_graph *graph)
{
    const struct flow_graph *flow = graph->flow;
    vector_each(loop, &graph->forest->loops) {
        const struct flow_block *header = &flow->blocks.items[loop->header];
        if (loop->header == flow_entry_block(flow)) // Go starts again after growing the stack
            continue;
        uint64_t written = register_bit(REGISTER_RSP) | register_bit(REGISTER_RBP);
        for (uint32_t i = header->first_instruction; i <= flow_block_last(header); i++) {
            const struct operands *operands = &graph->operands[i];
            if (flow->instructions.items[i].flow == FLOW_CALL)
                break;
            uint64_t read = operands->reads;
            if (operands_touch_memory(operands) || operands->operation == OPERATION_ADDRESS)
                read |= register_bit(operands->memory.base) | register_bit(operands->memory.index);
            for (unsigned number = 1; number <= GENERAL_REGISTERS; number++) {
                if (read & ~written & register_bit(number))
                    return true;
            }
            written |= operands->writes;
        }
    }
    return false;
}

// Unoptimised code has no padding, apart from single bytes for a debugger to stop at.
static bool aligns_loops(const struct value_graph *graph)
{
    const struct flow_graph *flow = graph->flow;
    vector_each(loop, &graph->forest->loops) {
        uint32_t first = flow->blocks.items[loop->header].first_instruction;
        const struct instruction *before = &flow->instructions.items[first ? first - 1 : 0];
        if (first && (before->traits & TRAIT_PADDING) && before->length > 1 &&
            flow->instructions.items[first].address % LOOP_ALIGNMENT == 0)
            return true;
    }
    return false;
}

static bool jumps_to_next_instruction(const struct flow_graph *flow)
{
    vector_each(instruction, &flow->instructions) {
        if (instruction->flow == FLOW_JUMP && instruction->has_target &&
            instruction->target == instruction->address + instruction->length &&
            instruction != vector_last(&flow->instructions))
            return true;
    }
    return false;
}

struct stack_use stack_use_of(const struct value_graph *graph)
{
    size_t count = graph->flow->instructions.count, on_stack = 0, reloaded = 0;
    SCOPED_VECTOR stack_slot_list slots = {0};
    stack_slots_find(graph->operands, count, &slots);
    for (size_t i = 0; i < count; i++)
        on_stack += operands_touch_memory(&graph->operands[i]) &&
                    stack_slot_of(&slots, &graph->operands[i].memory) != NO_ID;
    bool is_reloaded[MOST_STACK_SLOTS] = {0};
    vector_each(block, &graph->flow->blocks)
        mark_needless_loads(graph, &slots, block, is_reloaded);
    for (size_t slot = 0; slot < slots.count; slot++)
        reloaded += is_reloaded[slot];
    struct stack_use use = {.share = (double)on_stack / (double)count,
                            .has_frame_pointer = slots.count && slots.items[0].base == REGISTER_RBP,
                            .shows_optimiser = carries_registers(graph) || aligns_loops(graph)};
    use.is_heavy = use.share >= least_share / 2;
    // Without a loop, one reload may be a volatile variable or a change of type through memory.
    bool reloads = slots.count >= FEWEST_SLOTS && !uses_saved_registers(graph) &&
                   reloaded >= (graph->forest->loops.count ? 1 : 2);
    use.is_unoptimised = !use.shows_optimiser && use.share >= least_share &&
                         (reloads || jumps_to_next_instruction(graph->flow));
    return use;
}
