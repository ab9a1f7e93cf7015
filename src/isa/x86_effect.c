#include "isa/x86.h"

static uint8_t number_of(ZydisRegister value)
{
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, value);
    return whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15
               ? whole - ZYDIS_REGISTER_RAX + 1
               : NO_REGISTER;
}

static uint8_t register_of(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? number_of(operand->reg.value)
                                                        : NO_REGISTER;
}

static void set_address(const struct x86_instruction *instruction,
                        const ZydisDecodedOperand *operand, struct effect *effect)
{
    effect->base = number_of(operand->mem.base);
    effect->index = number_of(operand->mem.index);
    effect->shift = operand->mem.scale ? __builtin_ctz(operand->mem.scale) : 0;
    effect->offset = operand->mem.disp.value;
    if (operand->mem.base == ZYDIS_REGISTER_RIP)
        effect->offset = x86_relative(&instruction->info, instruction->next, effect->offset);
    effect->is_frame = effect->base == number_of(ZYDIS_REGISTER_RSP) ||
                       effect->base == number_of(ZYDIS_REGISTER_RBP);
}

// `result` takes the value of `source`.
static void set_copy(const struct x86_instruction *instruction, uint8_t result,
                     const ZydisDecodedOperand *source, struct effect *effect)
{
    effect->result = result;
    effect->size = source->size / 8;
    if (source->type == ZYDIS_OPERAND_TYPE_MEMORY) {
        effect->kind = source->mem.type == ZYDIS_MEMOP_TYPE_AGEN ? EFFECT_SUM : EFFECT_LOAD;
        set_address(instruction, source, effect);
    } else if (source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        effect->kind = EFFECT_SUM;
        effect->offset = source->imm.value.s;
    } else if (register_of(source)) {
        effect->kind = EFFECT_SUM;
        effect->index = register_of(source);
    }
}

static void set_move(const struct x86_instruction *instruction, struct effect *effect)
{
    const ZydisDecodedOperand *first = &instruction->operands[0], *second = first + 1;
    if (first->type != ZYDIS_OPERAND_TYPE_MEMORY) {
        set_copy(instruction, register_of(first), second, effect);
        return;
    }
    effect->kind = EFFECT_STORE;
    effect->result = register_of(second);
    set_address(instruction, first, effect);
}

static void set_with_immediate(ZydisMnemonic mnemonic, uint8_t number, int64_t immediate,
                               struct effect *effect)
{
    *effect = (struct effect){.kind = EFFECT_SUM, .result = number, .base = number};
    if (mnemonic == ZYDIS_MNEMONIC_SHL) {
        effect->base = NO_REGISTER;
        effect->index = number;
        effect->shift = immediate & 63;
    } else if (mnemonic == ZYDIS_MNEMONIC_SUB) {
        effect->offset = -immediate;
        effect->compares = true;
        effect->bound = immediate;
    } else {
        effect->kind = mnemonic == ZYDIS_MNEMONIC_AND ? EFFECT_MASK : EFFECT_SUM;
        effect->offset = immediate;
    }
}

static void set_arithmetic(const struct x86_instruction *instruction, struct effect *effect)
{
    const ZydisDecodedOperand *second = &instruction->operands[1];
    uint8_t result = register_of(&instruction->operands[0]);
    if (!result)
        return;
    if (second->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        set_with_immediate(instruction->info.mnemonic, result, second->imm.value.s, effect);
    } else if (instruction->info.mnemonic == ZYDIS_MNEMONIC_ADD) {
        set_copy(instruction, result, second, effect);
        *(effect->kind == EFFECT_LOAD ? &effect->addend : &effect->base) = result;
    }
}

static void set_clearing(const struct x86_instruction *instruction, struct effect *effect)
{
    const ZydisDecodedOperand *first = &instruction->operands[0], *second = first + 1;
    if (register_of(first) && register_of(first) == register_of(second) && first->size >= 32)
        *effect = (struct effect){.kind = EFFECT_SUM, .result = register_of(first)};
}

static void set_comparison(const struct x86_instruction *instruction, struct effect *effect)
{
    const ZydisDecodedOperand *first = &instruction->operands[0], *second = first + 1;
    effect->compares = true;
    if (second->type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return;
    effect->bound = (int64_t)x86_truncate(second->imm.value.u, first->size);
    if (first->type == ZYDIS_OPERAND_TYPE_MEMORY)
        set_copy(instruction, NO_REGISTER, first, effect);
    else
        effect->base = register_of(first);
}

static uint64_t written_registers(const struct x86_instruction *instruction)
{
    // A callee may change more, but code reads only what it returns.
    if (instruction->info.mnemonic == ZYDIS_MNEMONIC_CALL)
        return register_bit(number_of(ZYDIS_REGISTER_RAX));
    uint64_t written = 0;
    for (unsigned i = 0; i < instruction->info.operand_count; i++)
        if (instruction->operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            written |= register_bit(register_of(&instruction->operands[i]));
    return written;
}

void x86_effect(const struct x86_instruction *instruction, struct effect *effect)
{
    const ZydisDecodedInstruction *info = &instruction->info;
    uint8_t stack_pointer = number_of(ZYDIS_REGISTER_RSP);
    switch (info->mnemonic) {
    case ZYDIS_MNEMONIC_CDQE:
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVSXD: effect->is_signed = true; __attribute__((fallthrough));
    case ZYDIS_MNEMONIC_LEA:
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVZX: set_move(instruction, effect); break;
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_AND:
    case ZYDIS_MNEMONIC_SHL:
    case ZYDIS_MNEMONIC_SUB: set_arithmetic(instruction, effect); break;
    case ZYDIS_MNEMONIC_XOR: set_clearing(instruction, effect); break;
    case ZYDIS_MNEMONIC_CMP: set_comparison(instruction, effect); break;
    case ZYDIS_MNEMONIC_JMP:
        if (!info->raw.imm[0].size)
            set_copy(instruction, PROGRAM_COUNTER, &instruction->operands[0], effect);
        break;
    case ZYDIS_MNEMONIC_PUSH:
        set_with_immediate(ZYDIS_MNEMONIC_ADD, stack_pointer, -info->operand_width / 8, effect);
        break;
    case ZYDIS_MNEMONIC_POP:
        set_with_immediate(ZYDIS_MNEMONIC_ADD, stack_pointer, info->operand_width / 8, effect);
        break;
    case ZYDIS_MNEMONIC_JB: effect->taken_if = RELATION_BELOW; break;
    case ZYDIS_MNEMONIC_JBE: effect->taken_if = RELATION_AT_MOST; break;
    case ZYDIS_MNEMONIC_JNB: effect->taken_if = RELATION_AT_LEAST; break;
    case ZYDIS_MNEMONIC_JNBE: effect->taken_if = RELATION_ABOVE; break;
    default: break;
    }
    effect->clobbers = written_registers(instruction);
}
