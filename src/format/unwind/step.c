#include "format/unwind/step.h"

#include <dwarf.h>

enum {
    MOST_OPERANDS = 16
};

// Expressions are for a stack machine. Compilers, linkers and libraries use only a few of its
// operations here, and none that jumps.
struct evaluation {
    const struct unwind_rule *rule;
    const struct machine_state *state;
    struct stack_copy *stack;
    struct cursor code; // its overrun stands for every failure
    size_t depth;
    uint64_t operands[MOST_OPERANDS];
};

static void push(struct evaluation *evaluation, uint64_t value)
{
    if (evaluation->depth < MOST_OPERANDS)
        evaluation->operands[evaluation->depth++] = value;
    else
        evaluation->code.overrun = true;
}

static uint64_t pop(struct evaluation *evaluation)
{
    evaluation->code.overrun |= evaluation->depth == 0;
    return evaluation->depth ? evaluation->operands[--evaluation->depth] : 0;
}

// The PLT's rule asks for the program counter, under the number of the return address.
static uint64_t register_plus_offset(struct evaluation *evaluation, uint64_t number)
{
    const struct machine_state *state = evaluation->state;
    uint64_t offset = cursor_sleb128(&evaluation->code);
    if (machine_state_knows(state, number))
        return state->registers[number] + offset;
    evaluation->code.overrun |= number != evaluation->rule->return_register;
    return state->pc + offset;
}

static uint64_t combine(struct evaluation *evaluation, uint8_t operation)
{
    uint64_t b = pop(evaluation), a = pop(evaluation);
    switch (operation) {
    case DW_OP_plus: return a + b;
    case DW_OP_minus: return a - b;
    case DW_OP_mul: return a * b;
    case DW_OP_and: return a & b;
    case DW_OP_or: return a | b;
    case DW_OP_shl: return b < 64 ? a << b : 0;
    case DW_OP_shr: return b < 64 ? a >> b : 0;
    case DW_OP_ge: return (int64_t)a >= (int64_t)b;
    default: evaluation->code.overrun = true; return 0;
    }
}

static uint64_t result_of(struct evaluation *evaluation, uint8_t operation)
{
    struct cursor *code = &evaluation->code;
    uint64_t word = 0;
    switch (operation) {
    case DW_OP_lit0 ... DW_OP_lit31: return operation - DW_OP_lit0;
    case DW_OP_breg0 ... DW_OP_breg31:
        return register_plus_offset(evaluation, operation - DW_OP_breg0);
    case DW_OP_bregx: return register_plus_offset(evaluation, cursor_uleb128(code));
    case DW_OP_const1u: return cursor_u8(code);
    case DW_OP_const1s: return (int8_t)cursor_u8(code);
    case DW_OP_const2u: return cursor_u16(code);
    case DW_OP_const2s: return (int16_t)cursor_u16(code);
    case DW_OP_const4u: return cursor_u32(code);
    case DW_OP_const4s: return (int32_t)cursor_u32(code);
    case DW_OP_constu: return cursor_uleb128(code);
    case DW_OP_consts: return cursor_sleb128(code);
    case DW_OP_plus_uconst: return pop(evaluation) + cursor_uleb128(code);
    case DW_OP_deref:
        if (!stack_copy_read(evaluation->stack, pop(evaluation), &word))
            code->overrun = true;
        return word;
    default: return combine(evaluation, operation);
    }
}

// `cfa` is NULL while that is what is being worked out.
static bool evaluate(const struct unwind_rule *rule, int32_t offset, const uint64_t *cfa,
                     struct stack_copy *stack, const struct machine_state *state, uint64_t *result)
{
    bool swapped = rule->section->swapped;
    struct cursor sized = cursor_over(bytes_from(rule->section->bytes, offset), swapped);
    struct bytes code = cursor_take(&sized, cursor_uleb128(&sized));
    struct evaluation evaluation = {
        .rule = rule, .state = state, .stack = stack, .code = cursor_over(code, swapped)};
    if (cfa)
        push(&evaluation, *cfa);
    while (evaluation.code.left && !evaluation.code.overrun) {
        uint8_t operation = cursor_u8(&evaluation.code);
        if (operation == DW_OP_drop)
            pop(&evaluation);
        else
            push(&evaluation, result_of(&evaluation, operation));
    }
    *result = pop(&evaluation);
    return !evaluation.code.overrun;
}

// In an epilogue a rule may still point at a slot that has been popped, and so was not copied. The
// register then has its value back.
static ALWAYS_INLINE bool recover(const struct unwind_rule *rule, unsigned number, uint64_t cfa,
                                  struct stack_copy *stack, const struct machine_state *state,
                                  uint64_t *value)
{
    struct recovery recovery = rule->registers[number];
    uint64_t source = number;
    if (recovery.kind == RECOVER_AT_OFFSET && cfa + recovery.value >= stack->start)
        return stack_copy_read(stack, cfa + recovery.value, value);
    switch (recovery.kind) {
    case RECOVER_NOTHING: return false;
    case RECOVER_AS_OFFSET: *value = cfa + recovery.value; return true;
    case RECOVER_AS_EXPRESSION: return evaluate(rule, recovery.value, &cfa, stack, state, value);
    case RECOVER_AT_EXPRESSION:
        if (!evaluate(rule, recovery.value, &cfa, stack, state, value))
            return false;
        if (*value >= stack->start)
            return stack_copy_read(stack, *value, value);
        break;
    case RECOVER_FROM_REGISTER: source = recovery.value; break;
    default: break;
    }
    *value = state->registers[source % UNWIND_REGISTERS];
    return machine_state_knows(state, source);
}

uint32_t unwind_rule_reads(const struct unwind_rule *rule, uint32_t followed)
{
    if (rule->section)
        return UINT32_MAX;
    uint32_t read = 1U << rule->cfa_register % UNWIND_REGISTERS |
                    1U << rule->return_register % UNWIND_REGISTERS;
    for (uint32_t left = rule->changed & followed; left; left &= left - 1) {
        struct recovery recovery = rule->registers[__builtin_ctz(left)];
        if (recovery.kind == RECOVER_FROM_REGISTER)
            read |= 1U << (uint32_t)recovery.value % UNWIND_REGISTERS;
    }
    return read;
}

bool unwind_step(const struct unwind_rule *rule, unsigned stack_pointer, uint32_t followed,
                 struct stack_copy *stack, struct machine_state *state)
{
    uint64_t cfa = 0;
    if (rule->cfa_is_expression) {
        if (!evaluate(rule, rule->cfa_value, NULL, stack, state, &cfa))
            return false;
    } else if (machine_state_knows(state, rule->cfa_register)) {
        cfa = state->registers[rule->cfa_register] + rule->cfa_value;
        if (UNLIKELY(rule->cfa_is_saved) && !stack_copy_read(stack, cfa, &cfa))
            return false;
        cfa += rule->cfa_addend;
    } else {
        return false;
    }

    // Every recovery reads the callee's registers, so none changes before all are known.
    uint64_t values[UNWIND_REGISTERS];
    uint32_t recovered = 0;
    for (uint32_t left = rule->changed & followed; left; left &= left - 1) {
        unsigned number = __builtin_ctz(left);
        recovered |= (uint32_t)recover(rule, number, cfa, stack, state, &values[number]) << number;
    }
    state->known &= ~rule->changed;
    machine_state_set(state, stack_pointer, cfa);
    for (; recovered; recovered &= recovered - 1)
        machine_state_set(state, __builtin_ctz(recovered), values[__builtin_ctz(recovered)]);

    if (!machine_state_knows(state, rule->return_register))
        return false;
    state->pc = state->registers[rule->return_register];
    state->known &= ~(1U << rule->return_register);
    return true;
}
