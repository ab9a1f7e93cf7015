#include "code/frames/frame_edge.h"

#include "isa/calling.h"
#include "isa/operands.h"

#include <elf.h>

enum {
    WORD = 8,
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

// Takes the instruction from the start of `code`. It is invalid if there is none.
static struct step take_step(struct decoder *decoder, struct bytes *code)
{
    struct step step = {.instruction.flow = FLOW_INVALID};
    if (code->size)
        decoder_decode(decoder, *code, 0, &step.instruction);
    if (step.instruction.flow != FLOW_INVALID)
        decoder_operands(decoder, *code, 0, &step.operands);
    *code = bytes_from(*code, step.instruction.length);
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

// How far above rsp the return address is, if the code reaches a sign of that before it uses or
// changes rbp. Else negative.
static int64_t find_return_address(struct decoder *decoder, struct bytes code)
{
    for (int64_t moved = 0;;) {
        bool pushes_rbp = bytes_start_with(code, "\x55");
        struct step step = take_step(decoder, &code);
        const struct operands *operands = &step.operands;
        if (pushes_rbp || step.instruction.flow == FLOW_RETURN || jumps_through_field(&step))
            return moved;
        if (copies(operands, REGISTER_RBP) && operands->memory.base == REGISTER_RSP)
            return moved + operands->memory.offset + WORD;
        if (copies(operands, REGISTER_RSP) && operands->result == REGISTER_RBP) {
            struct step next = take_step(decoder, &code);
            return moved + added_to(&next.operands, REGISTER_RBP) + WORD;
        }
        int64_t added = added_to(operands, REGISTER_RSP);
        if ((step.instruction.flow != FLOW_NEXT && step.instruction.flow != FLOW_CONDITIONAL) ||
            (!added &&
             (operands->writes & (register_bit(REGISTER_RSP) | register_bit(REGISTER_RBP)))))
            return -1;
        moved += added;
    }
}

bool frame_edge_rule(struct decoder *decoder, struct bytes code, struct unwind_rule *rule)
{
    code.size = MINIMUM(code.size, FRAME_EDGE_BYTES);
    struct step first = take_step(decoder, &(struct bytes){code.data, code.size});
    int64_t to_record = added_to(&first.operands, REGISTER_RBP); // which now equals rsp
    int64_t offset = to_record ? to_record + WORD : find_return_address(decoder, code);
    if (offset < 0 || offset > LARGEST_FRAME || offset % WORD)
        return false;
    *rule = rule_for_small_frame(offset / WORD, to_record);
    return true;
}
