#include "code/frames/frame_edge.h"

#include "isa/calling.h"
#include "isa/operands.h"

#include <elf.h>

enum {
    WORD = 8,
    PUSH_RBP = 0x55,
    LARGEST_FRAME = 4096
};

struct unwind_rule rule_for_small_frame(unsigned words, bool saves_frame_pointer)
{
    const struct calling_convention *convention =
        calling_convention_of((struct architecture){.machine = EM_X86_64, .is_64_bit = true});
    int32_t size = (int32_t)(1 + words) * WORD;
    struct unwind_rule rule = {.cfa_register = convention->stack_pointer,
                               .cfa_value = size,
                               .return_register = convention->return_address};
    unwind_rule_set(&rule, convention->return_address, (struct recovery){RECOVER_AT_OFFSET, -WORD});
    if (saves_frame_pointer)
        unwind_rule_set(&rule, convention->frame_pointer,
                        (struct recovery){RECOVER_AT_OFFSET, -size});
    return rule;
}

struct step {
    struct instruction instruction;
    struct operands operands;
};

// Invalid beyond the end of `code`.
static struct step step_at(struct decoder *decoder, struct bytes code, size_t offset)
{
    struct step step = {.instruction.flow = FLOW_INVALID};
    code = bytes_from(code, offset);
    if (code.size)
        decoder_decode(decoder, code, offset, &step.instruction);
    if (step.instruction.flow != FLOW_INVALID)
        decoder_operands(decoder, code, offset, &step.operands);
    return step;
}

// The constant that it adds to a register, or zero.
static int64_t added_to(const struct operands *operands, unsigned number)
{
    if (operands->result != number || operands->sources[1].kind != OPERAND_CONSTANT)
        return 0;
    return operands->operation == OPERATION_ADD        ? operands->sources[1].constant
           : operands->operation == OPERATION_SUBTRACT ? -operands->sources[1].constant
                                                       : 0;
}

static bool copies(const struct operands *operands, unsigned number)
{
    return operands->operation == OPERATION_COPY && operands->sources[0].kind == OPERAND_REGISTER &&
           operands->sources[0].number == number;
}

// As a virtual call's stub ends. A switch has an index, and is inside a frame.
static bool jumps_through_field(const struct step *step)
{
    const struct memory_operand *memory = &step->operands.memory;
    return step->instruction.flow == FLOW_JUMP && memory->is_read && memory->base && !memory->index;
}

// How far above rsp the return address is, if the code reaches a sign of that before it calls or
// changes rbp. Else negative. After a jump it goes on at the next place that a branch has led to.
static int64_t find_return_address(struct decoder *decoder, struct bytes code)
{
    bool is_target[FRAME_EDGE_BYTES] = {0};
    int64_t moved = 0;
    for (size_t at = 0; at < code.size;) {
        struct step step = step_at(decoder, code, at);
        const struct operands *operands = &step.operands;
        enum flow flow = step.instruction.flow;
        if (code.data[at] == PUSH_RBP || flow == FLOW_RETURN || jumps_through_field(&step))
            return moved;
        if (copies(operands, REGISTER_RBP) && operands->memory.base == REGISTER_RSP)
            return moved + operands->memory.offset + WORD;
        at += step.instruction.length;
        if (copies(operands, REGISTER_RSP) && operands->result == REGISTER_RBP) {
            struct step next = step_at(decoder, code, at);
            return moved + added_to(&next.operands, REGISTER_RBP) + WORD;
        }
        int64_t added = added_to(operands, REGISTER_RSP);
        uint64_t frame_registers = register_bit(REGISTER_RSP) | register_bit(REGISTER_RBP);
        if ((flow != FLOW_NEXT && flow != FLOW_CONDITIONAL && flow != FLOW_JUMP) ||
            (!added && (operands->writes & frame_registers)))
            return -1;
        moved += added;
        if (!moved && step.instruction.has_target && step.instruction.target < code.size)
            is_target[step.instruction.target] = true;
        for (; flow == FLOW_JUMP && at < code.size && (moved || !is_target[at]); at++)
            continue;
    }
    return -1;
}

bool frame_edge_rule(struct decoder *decoder, struct bytes code, struct unwind_rule *rule)
{
    code.size = MINIMUM(code.size, FRAME_EDGE_BYTES);
    struct step first = step_at(decoder, code, 0);
    int64_t to_record = added_to(&first.operands, REGISTER_RBP); // which now equals rsp
    int64_t offset = to_record ? to_record + WORD : find_return_address(decoder, code);
    if (offset < 0 || offset > LARGEST_FRAME || offset % WORD)
        return false;
    *rule = rule_for_small_frame(offset / WORD, to_record);
    return true;
}
