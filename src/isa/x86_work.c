// What kind of work an x86 instruction does, from its operands and its mnemonic.
#include "base/text.h"
#include "isa/x86.h"

static bool is_vector_register(const ZydisDecodedOperand *operand)
{
    if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
        return false;
    ZydisRegisterClass class = ZydisRegisterGetClass(operand->reg.value);
    return class == ZYDIS_REGCLASS_MMX || class == ZYDIS_REGCLASS_XMM ||
           class == ZYDIS_REGCLASS_YMM || class == ZYDIS_REGCLASS_ZMM;
}

static bool is_float(const ZydisDecodedOperand *operand)
{
    return operand->element_type >= ZYDIS_ELEMENT_TYPE_FLOAT16 &&
           operand->element_type <= ZYDIS_ELEMENT_TYPE_FLOAT80;
}

// Scalar code too copies, clears, masks and shuffles whole vector registers, so between registers
// these say nothing about the kind of work.
static bool only_moves_bits(const char *name)
{
    static const char *const parts[] = {"mov",     "or",   "and",  "shuf",   "unpck",
                                        "blend",   "insr", "extr", "insert", "broadcast",
                                        "ternlog", "xch",  "fld",  "fst"};
    // A "pmov" widens or gathers elements.
    return TEXT_FITS_ANY(name, text_contains, parts) && !text_contains(name, "pmov");
}

static bool mixes_lanes(const char *name)
{
    static const char *const parts[] = {
        "shuf", "unpck",  "insr", "extr", "insert", "broadcast", "perm",  "pack",   "align", "dup",
        "pmov", "movmsk", "movh", "movl", "hadd",   "hsub",      "ptest", "psrldq", "pslldq"};
    return TEXT_FITS_ANY(name, text_contains, parts);
}

static uint8_t bits_of_part(const char *name)
{
    name += name[0] == 'v';
    if (text_equals(name, "movd") || text_equals(name, "movss"))
        return 32;
    return text_equals(name, "movq") || text_equals(name, "movsd") ? 64 : 0;
}

// Zydis gives 32 for most packed integers, whatever their size.
static unsigned bits_of_element(const char *name, unsigned from_operands)
{
    static const char sizes[] = "bwdq";
    const char *size = strchr(sizes, name[strlen(name) - 1]);
    return name[name[0] == 'v'] == 'p' && size ? 8U << (size - sizes) : from_operands;
}

static bool is_scalar_name(const char *name)
{
    static const char *const conversions[] = {"ss2", "sd2", "sh2"};
    bool is_packed_integer = name[name[0] == 'v'] == 'p';
    return !is_packed_integer &&
           (text_ends_with(name, "ss") || text_ends_with(name, "sd") ||
            text_ends_with(name, "sh") || TEXT_FITS_ANY(name, text_contains, conversions));
}

void x86_examine(const struct x86_instruction *whole, struct x86_work *work)
{
    const ZydisDecodedInstruction *info = &whole->info;
    const char *name = ZydisMnemonicGetString(info->mnemonic);
    unsigned register_bits = 0, memory_bits = 0, element_bits = UINT8_MAX;
    bool has_float = false, is_spill = false;
    for (const ZydisDecodedOperand *operand = whole->operands;
         operand < whole->operands + info->operand_count; operand++) {
        has_float |= is_float(operand);
        if (is_vector_register(operand)) {
            register_bits = MAXIMUM(register_bits, operand->size);
            element_bits = MINIMUM(element_bits, operand->element_size);
        }
        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
            continue;
        memory_bits = operand->size;
        is_spill = operand->mem.base == ZYDIS_REGISTER_RSP && !operand->mem.index;
        work->traits |= (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ ? TRAIT_LOAD : 0) |
                        (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE ? TRAIT_STORE : 0);
    }
    bool computes = !only_moves_bits(name);
    if (has_float && computes)
        work->traits |= TRAIT_FLOAT;
    if (strstr(name, "div") || (strstr(name, "sqrt") && !strstr(name, "rsqrt")))
        work->traits |= TRAIT_DIVIDE;
    if (info->mnemonic == ZYDIS_MNEMONIC_XCHG && memory_bits)
        work->traits |= TRAIT_ATOMIC;
    if (info->mnemonic == ZYDIS_MNEMONIC_NOP)
        work->traits = TRAIT_PADDING;
    if (!register_bits)
        return;

    // Scalar code takes its sign masks from memory, with andpd and xorps.
    bool moves_vector = memory_bits >= 128 && !is_spill && (!has_float || strstr(name, "mov"));
    if (!is_scalar_name(name) && (computes || moves_vector || register_bits > 128))
        work->vector_bits = register_bits;
    work->traits |= (computes ? 0 : TRAIT_ONLY_MOVES) | (mixes_lanes(name) ? TRAIT_MIXES_LANES : 0);
    work->element_bits = bits_of_element(name, element_bits);
    work->part_bits = bits_of_part(name);
}
