#include "base/text.h"
#include "isa/x86.h"

static uint8_t number_of(ZydisRegister value)
{
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, value);
    switch (ZydisRegisterGetClass(whole ? whole : value)) {
    case ZYDIS_REGCLASS_GPR64: return REGISTER_RAX + (whole - ZYDIS_REGISTER_RAX);
    case ZYDIS_REGCLASS_ZMM: return FIRST_VECTOR_REGISTER + (whole - ZYDIS_REGISTER_ZMM0);
    case ZYDIS_REGCLASS_MASK: return FIRST_MASK_REGISTER + (value - ZYDIS_REGISTER_K0);
    case ZYDIS_REGCLASS_X87:
    case ZYDIS_REGCLASS_MMX: return REGISTER_X87;
    default: return value == ZYDIS_REGISTER_RFLAGS ? REGISTER_FLAGS : NO_REGISTER;
    }
}

static bool is_high_byte(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
           operand->reg.value >= ZYDIS_REGISTER_AH && operand->reg.value <= ZYDIS_REGISTER_BH;
}

static struct operand constant(int64_t value)
{
    return (struct operand){.kind = OPERAND_CONSTANT, .constant = value, .size = sizeof value};
}

static struct operand operand_of(const ZydisDecodedOperand *operand)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return constant(operand->imm.value.s);
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
        return (struct operand){.kind = OPERAND_MEMORY, .size = operand->size / 8};
    return (struct operand){.kind = OPERAND_REGISTER,
                            .number = number_of(operand->reg.value),
                            .size = operand->size / 8};
}

static void add_memory(const struct x86_instruction *instruction,
                       const ZydisDecodedOperand *operand, struct operands *operands)
{
    bool is_relative = operand->mem.base == ZYDIS_REGISTER_RIP;
    bool is_stack = operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
                    operand->mem.base == ZYDIS_REGISTER_RSP;
    if (is_stack || operands_touch_memory(operands))
        return;
    operands->memory = (struct memory_operand){
        .offset = operand->mem.disp.value + (is_relative ? (int64_t)instruction->next : 0),
        .base = number_of(operand->mem.base),
        .index = number_of(operand->mem.index),
        .scale = operand->mem.scale,
        .size = MINIMUM(operand->size / 8, UINT8_MAX),
        .is_read = operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ,
        .is_written = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE,
        .is_relative = is_relative,
        .is_thread_local =
            operand->mem.segment == ZYDIS_REGISTER_FS || operand->mem.segment == ZYDIS_REGISTER_GS,
    };
}

static void add_register(const ZydisDecodedOperand *operand, struct operands *operands)
{
    uint8_t number = number_of(operand->reg.value);
    if (!number || operand->reg.value == ZYDIS_REGISTER_K0)
        return;
    bool keeps_some = (operand->actions & ZYDIS_OPERAND_ACTION_CONDWRITE) ||
                      ((operand->actions & ZYDIS_OPERAND_ACTION_WRITE) &&
                       is_general_register(number) && operand->size < 32);
    if ((operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ) ||
        (keeps_some && number != REGISTER_FLAGS))
        operands->reads |= register_bit(number);
    if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
        operands->writes |= register_bit(number);
}

static enum operation integer_operation(const ZydisDecodedInstruction *info)
{
    switch (info->mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVZX: return OPERATION_COPY;
    case ZYDIS_MNEMONIC_CDQE:
    case ZYDIS_MNEMONIC_CWDE:
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVSXD: return OPERATION_EXTEND_SIGN;
    case ZYDIS_MNEMONIC_LEA: return OPERATION_ADDRESS;
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_INC: return OPERATION_ADD;
    case ZYDIS_MNEMONIC_CMP:
    case ZYDIS_MNEMONIC_DEC:
    case ZYDIS_MNEMONIC_NEG:
    case ZYDIS_MNEMONIC_SUB: return OPERATION_SUBTRACT;
    case ZYDIS_MNEMONIC_IMUL:
        return info->operand_count_visible > 1 ? OPERATION_MULTIPLY : OPERATION_OTHER;
    case ZYDIS_MNEMONIC_AND:
    case ZYDIS_MNEMONIC_TEST: return OPERATION_AND;
    case ZYDIS_MNEMONIC_OR: return OPERATION_OR;
    case ZYDIS_MNEMONIC_NOT:
    case ZYDIS_MNEMONIC_XOR: return OPERATION_XOR;
    case ZYDIS_MNEMONIC_SHL:
    case ZYDIS_MNEMONIC_SHLX: return OPERATION_SHIFT_LEFT;
    case ZYDIS_MNEMONIC_SHR:
    case ZYDIS_MNEMONIC_SHRX: return OPERATION_SHIFT_RIGHT;
    case ZYDIS_MNEMONIC_SAR:
    case ZYDIS_MNEMONIC_SARX: return OPERATION_SHIFT_RIGHT_SIGNED;
    default: return OPERATION_OTHER;
    }
}

// The first row whose text is in the mnemonic applies.
static void classify_by_name(const char *name, struct operands *operands)
{
    static const struct {
        const char *text;
        enum operation operation;
        uint8_t latency;
    } classes[] = {
        {"cmov", OPERATION_SELECT, 1},       {"pmov", OPERATION_OTHER, 1},
        {"mov", OPERATION_COPY, 0},          {"pause", OPERATION_PAUSE, 1},
        {"div", OPERATION_DIVIDE, 10},       {"rsqrt", OPERATION_OTHER, 4},
        {"sqrt", OPERATION_SQUARE_ROOT, 12}, {"madd", OPERATION_MULTIPLY_ADD, 4},
        {"msub", OPERATION_MULTIPLY_ADD, 4}, {"mul", OPERATION_MULTIPLY, 3},
        {"padd", OPERATION_ADD, 1},          {"psub", OPERATION_SUBTRACT, 1},
        {"add", OPERATION_ADD, 2},           {"sub", OPERATION_SUBTRACT, 2},
        {"min", OPERATION_SELECT, 1},        {"max", OPERATION_SELECT, 1},
        {"cvt", OPERATION_OTHER, 3},         {"crc32", OPERATION_OTHER, 3},
        {"aes", OPERATION_OTHER, 3},         {"", OPERATION_OTHER, 1},
    };
    size_t row = 0;
    while (!text_contains(name, classes[row].text))
        row++;
    operands->operation = classes[row].operation;
    operands->latency = classes[row].latency;
}

// The last two operands that are read, and the constant that a mnemonic implies.
static void find_sources(const struct x86_instruction *instruction, struct operands *operands)
{
    const ZydisDecodedInstruction *info = &instruction->info;
    struct operand *sources = operands->sources;
    unsigned count = 0, visible = info->operand_count_visible ?: MINIMUM(info->operand_count, 2);
    for (const ZydisDecodedOperand *operand = instruction->operands;
         operand < instruction->operands + visible; operand++) {
        operands->is_exact &= !is_high_byte(operand);
        if (!(operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ) ||
            operand->encoding == ZYDIS_OPERAND_ENCODING_MASK)
            continue;
        if (count == 2)
            sources[0] = sources[--count];
        sources[count++] = operand_of(operand);
    }
    switch (info->mnemonic) {
    case ZYDIS_MNEMONIC_INC:
    case ZYDIS_MNEMONIC_DEC: sources[1] = constant(1); break;
    case ZYDIS_MNEMONIC_NOT: sources[1] = constant(-1); break;
    case ZYDIS_MNEMONIC_NEG:
    case ZYDIS_MNEMONIC_DIV:
    case ZYDIS_MNEMONIC_IDIV:
        sources[1] = sources[0];
        sources[0] = info->mnemonic == ZYDIS_MNEMONIC_NEG ? constant(0) : (struct operand){0};
        break;
    default: break;
    }
}

// As `xor %eax,%eax` does, whatever the register held.
static bool clears(const char *name, const struct operands *operands)
{
    const struct operand *sources = operands->sources;
    return sources[0].kind == OPERAND_REGISTER && sources[1].kind == OPERAND_REGISTER &&
           sources[0].number == sources[1].number && operands->result && operands->size >= 4 &&
           (text_contains(name, "xor") || text_equals(name, "sub"));
}

static bool is_taken_if_equal(ZydisMnemonic mnemonic)
{
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_JBE:
    case ZYDIS_MNEMONIC_JLE:
    case ZYDIS_MNEMONIC_JNB:
    case ZYDIS_MNEMONIC_JNL:
    case ZYDIS_MNEMONIC_JNS:
    case ZYDIS_MNEMONIC_JZ: return true;
    default: return false;
    }
}

// By the System V ABI. Go's callees keep nothing, but its code then relies on nothing either.
static uint64_t written_by_callee(void)
{
    const uint64_t r12_to_r15 = 0xfULL << (GENERAL_REGISTERS - 3);
    uint64_t kept = register_bit(REGISTER_RBX) | register_bit(REGISTER_RSP) |
                    register_bit(REGISTER_RBP) | r12_to_r15 | register_bit(NO_REGISTER);
    return (register_bit(REGISTER_COUNT) - 1) & ~kept;
}

void x86_find_operands(const struct x86_instruction *instruction, struct operands *operands)
{
    const ZydisDecodedInstruction *info = &instruction->info;
    const ZydisDecodedOperand *first = instruction->operands;
    if (info->mnemonic == ZYDIS_MNEMONIC_NOP || info->meta.category == ZYDIS_CATEGORY_PREFETCH)
        return;
    for (const ZydisDecodedOperand *operand = first; operand < first + info->operand_count;
         operand++) {
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
            add_memory(instruction, operand, operands);
        else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
            add_register(operand, operands);
    }
    if (info->operand_count) {
        operands->size = MINIMUM(first->size / 8, UINT8_MAX);
        if (first->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            (first->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
            operands->result = number_of(first->reg.value);
    }

    const char *name = ZydisMnemonicGetString(info->mnemonic);
    operands->operation = integer_operation(info);
    operands->is_exact = operands->operation && (!operands->result || operands->size >= 4);
    if (operands->operation == OPERATION_OTHER)
        classify_by_name(name, operands);
    else if (operands->operation != OPERATION_COPY)
        operands->latency = operands->operation == OPERATION_MULTIPLY ? 3 : 1;
    find_sources(instruction, operands);
    if (clears(name, operands)) {
        operands->operation = OPERATION_COPY;
        operands->sources[0] = constant(0);
        operands->sources[1] = (struct operand){0};
        operands->reads = 0;
    }
    operands->is_taken_if_equal = is_taken_if_equal(info->mnemonic);
    operands->is_avx = name[0] == 'v' && info->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY;
    if (info->mnemonic == ZYDIS_MNEMONIC_CALL) {
        operands->reads &= ~register_bit(REGISTER_RSP);
        operands->writes = written_by_callee();
    } else if (info->mnemonic == ZYDIS_MNEMONIC_SYSCALL) {
        operands->writes |= register_bit(REGISTER_RAX);
    }
}
