// Mnemonics as objdump spells them.
#include "isa/x86.h"

#include "base/text.h"

struct spelling {
    const ZydisDecodedInstruction *info;
    const char *name; // as Intel's manual has it
    struct x86_operands *operands;
    const ZydisDecodedOperand *memory; // NULL if no operand is in memory
    struct instruction_text *text;
    bool is_att;
};

static void add(const struct spelling *spelling, const char *stem, const char *ending)
{
    instruction_text_add(spelling->text, stem);
    instruction_text_add(spelling->text, ending);
}

static void add_start_of_name(const struct spelling *spelling, size_t length)
{
    for (size_t i = 0; i < length; i++)
        instruction_text_add_char(spelling->text, spelling->name[i]);
}

static const char *size_suffix(unsigned bits)
{
    return bits == 8 ? "b" : bits == 16 ? "w" : bits == 32 ? "l" : bits == 64 ? "q" : "";
}

// The low four bits of the opcode are the condition.
static bool spell_conditional(const struct spelling *spelling)
{
    static const char *const conditions[] = {"o", "no", "b", "ae", "e", "ne", "be", "a",
                                             "s", "ns", "p", "np", "l", "ge", "le", "g"};
    const ZydisDecodedInstruction *info = spelling->info;
    bool is_jump = info->meta.category == ZYDIS_CATEGORY_COND_BR && info->opcode >= 0x70 &&
                   info->opcode < 0x90;
    const char *stem = is_jump                                       ? "j"
                       : info->meta.category == ZYDIS_CATEGORY_SETCC ? "set"
                       : info->meta.category == ZYDIS_CATEGORY_CMOV  ? "cmov"
                                                                     : NULL;
    if (!stem)
        return false;
    add(spelling, stem, conditions[info->opcode & 15]);
    if (info->attributes & (ZYDIS_ATTRIB_HAS_BRANCH_TAKEN | ZYDIS_ATTRIB_HAS_BRANCH_NOT_TAKEN))
        add(spelling, ",", info->attributes & ZYDIS_ATTRIB_HAS_BRANCH_TAKEN ? "pt" : "pn");
    return true;
}

static const char *float_predicate(uint64_t code, bool is_legacy)
{
    static const char *const names[] = {
        "eq",    "lt",     "le",     "unord",    "neq",    "nlt",    "nle",    "ord",
        "eq_uq", "nge",    "ngt",    "false",    "neq_oq", "ge",     "gt",     "true",
        "eq_os", "lt_oq",  "le_oq",  "unord_s",  "neq_us", "nlt_uq", "nle_uq", "ord_s",
        "eq_us", "nge_uq", "ngt_uq", "false_os", "neq_os", "ge_oq",  "gt_oq",  "true_us"};
    return code < (is_legacy ? 8 : ARRAY_LENGTH(names)) ? names[code] : NULL;
}

// Comparisons and carry-less multiplications spell out their immediate: cmpltps, pclmullqhqdq.
static bool spell_immediate(const struct spelling *spelling)
{
    static const char *const integer[] = {"eq", "lt", "le", NULL, "neq", "nlt", "nle"};
    static const char *const halves[] = {"lqlq", "hqlq", [0x10] = "lqhq", "hqhq"};
    const ZydisDecodedInstruction *info = spelling->info;
    if (!info->raw.imm[0].size || info->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT)
        return false;
    uint64_t code = info->raw.imm[0].value.u;
    const char *name = spelling->name, *infix = NULL, *rest = NULL;
    size_t stem = name[0] == 'v';
    if (text_starts_with(name + stem, "cmp")) {
        infix = float_predicate(code, info->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY);
        rest = name + (stem += strlen("cmp"));
    } else if (text_starts_with(name, "vpcmp") && (info->attributes & ZYDIS_ATTRIB_HAS_EVEX)) {
        infix = code < ARRAY_LENGTH(integer) ? integer[code] : NULL;
        rest = name + (stem += strlen("pcmp"));
    } else if (text_starts_with(name + stem, "pclmul")) {
        infix = code < ARRAY_LENGTH(halves) ? halves[code] : NULL;
        stem += strlen("pclmul");
        rest = "dq";
    }
    if (!infix)
        return false;
    add_start_of_name(spelling, stem);
    add(spelling, infix, rest);
    spelling->operands->count--;
    return true;
}

static const char *x87_suffix(const ZydisDecodedOperand *memory)
{
    switch (memory->element_type) {
    case ZYDIS_ELEMENT_TYPE_FLOAT32: return "s";
    case ZYDIS_ELEMENT_TYPE_FLOAT64: return "l";
    case ZYDIS_ELEMENT_TYPE_FLOAT80: return "t";
    default: return memory->size == 16 ? "s" : memory->size == 32 ? "l" : "ll";
    }
}

static void spell_x87(const struct spelling *spelling, bool follows_wait)
{
    const ZydisDecodedInstruction *info = spelling->info;
    const char *name = spelling->name;
    if (follows_wait && text_starts_with(name, "fn") && info->mnemonic != ZYDIS_MNEMONIC_FNOP) {
        add(spelling, "f", name + strlen("fn"));
    } else if (spelling->is_att && spelling->memory) {
        bool is_number = spelling->memory->element_type != ZYDIS_ELEMENT_TYPE_STRUCT &&
                         name[1] != 'b' && name[1] != 'n' && info->mnemonic != ZYDIS_MNEMONIC_FLDCW;
        add(spelling, name, is_number ? x87_suffix(spelling->memory) : "");
    } else if (spelling->is_att && (info->opcode == 0xdc || info->opcode == 0xde) &&
               info->raw.modrm.reg >= 4) {
        // AT&T's assembler mixed up fsub and fsubr, and fdiv and fdivr, when the result goes to
        // st(i). That has been the syntax ever since.
        add_start_of_name(spelling, strlen("fsub"));
        add(spelling, name[4] == 'r' ? "" : "r", info->opcode == 0xde ? "p" : "");
    } else {
        add(spelling, name, "");
    }
}

static const char *att_name(ZydisMnemonic mnemonic)
{
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_CBW: return "cbtw";
    case ZYDIS_MNEMONIC_CWDE: return "cwtl";
    case ZYDIS_MNEMONIC_CDQE: return "cltq";
    case ZYDIS_MNEMONIC_CWD: return "cwtd";
    case ZYDIS_MNEMONIC_CDQ: return "cltd";
    case ZYDIS_MNEMONIC_CQO: return "cqto";
    default: return NULL;
    }
}

// NULL where it is the manual's.
static const char *other_name(const struct spelling *spelling)
{
    const ZydisDecodedInstruction *info = spelling->info;
    bool is_far = info->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR;
    switch (info->mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
        return info->raw.imm[0].size == 64 || info->raw.disp.size == 64 ? "movabs" : NULL;
    case ZYDIS_MNEMONIC_NOP:
        return !spelling->memory && spelling->operands->count == 2 ? "xchg" : NULL;
    case ZYDIS_MNEMONIC_PUSHFD:
    case ZYDIS_MNEMONIC_PUSHFQ: return "pushf";
    case ZYDIS_MNEMONIC_POPFD:
    case ZYDIS_MNEMONIC_POPFQ: return "popf";
    case ZYDIS_MNEMONIC_PUSHAD: return "pusha";
    case ZYDIS_MNEMONIC_POPAD: return "popa";
    case ZYDIS_MNEMONIC_IRETD: return "iret";
    case ZYDIS_MNEMONIC_RET: return !is_far ? NULL : spelling->is_att ? "lret" : "retf";
    case ZYDIS_MNEMONIC_CALL: return is_far && spelling->is_att ? "lcall" : NULL;
    case ZYDIS_MNEMONIC_JMP: return is_far && spelling->is_att ? "ljmp" : NULL;
    default: return spelling->is_att ? att_name(info->mnemonic) : NULL;
    }
}

// Whether a register operand gives the operation's size away. A shift count does not.
static bool register_tells_size(const struct spelling *spelling)
{
    ZydisInstructionCategory category = spelling->info->meta.category;
    if (spelling->info->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT &&
        (category == ZYDIS_CATEGORY_SHIFT || category == ZYDIS_CATEGORY_ROTATE))
        return false;
    for (unsigned i = 0; i < spelling->operands->count; i++)
        if (spelling->operands->items[i]->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            spelling->operands->items[i]->reg.value != ZYDIS_REGISTER_DX)
            return true;
    return spelling->operands->count > 1 && !x86_is_string(spelling->info) &&
           !spelling->info->raw.imm[0].size;
}

// A narrowing conversion from memory gives the same register from several widths.
static const char *vector_suffix(const struct spelling *spelling)
{
    const ZydisDecodedInstruction *info = spelling->info;
    const ZydisDecodedOperand *result = spelling->operands->items[0];
    if (info->avx.broadcast.mode || result == spelling->memory)
        return "";
    unsigned bits = spelling->memory->size;
    bool is_ambiguous = text_starts_with(spelling->name, "vfpclassp") ||
                        (info->meta.category == ZYDIS_CATEGORY_CONVERT && bits >= 128 &&
                         ZydisRegisterGetClass(result->reg.value) == ZYDIS_REGCLASS_XMM &&
                         result->element_size < spelling->memory->element_size);
    return !is_ambiguous ? "" : bits == 128 ? "x" : bits == 256 ? "y" : "z";
}

// What AT&T adds where only the mnemonic can tell the size of a memory operand.
static const char *memory_suffix(const struct spelling *spelling)
{
    const ZydisDecodedInstruction *info = spelling->info;
    const char *suffix = size_suffix(spelling->memory->size);
    if (info->mnemonic == ZYDIS_MNEMONIC_CRC32)
        return suffix;
    if (info->meta.category == ZYDIS_CATEGORY_CONVERT && strstr(spelling->name, "si2s"))
        return x86_is_64_bit(info) ? suffix : "";
    if (info->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY)
        return vector_suffix(spelling);
    if (register_tells_size(spelling))
        return "";
    switch (info->meta.category) {
    case ZYDIS_CATEGORY_PUSH:
    case ZYDIS_CATEGORY_POP: return info->operand_width == 16 ? suffix : "";
    case ZYDIS_CATEGORY_CALL:
    case ZYDIS_CATEGORY_UNCOND_BR: return "";
    case ZYDIS_CATEGORY_BITBYTE:
    case ZYDIS_CATEGORY_WIDENOP: return suffix;
    default: return info->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT ? suffix : "";
    }
}

static void spell_plain(const struct spelling *spelling)
{
    const ZydisDecodedInstruction *info = spelling->info;
    bool extends = info->mnemonic == ZYDIS_MNEMONIC_MOVZX ||
                   info->mnemonic == ZYDIS_MNEMONIC_MOVSX ||
                   (info->mnemonic == ZYDIS_MNEMONIC_MOVSXD && info->operand_width == 64);
    if (extends && spelling->is_att) {
        add_start_of_name(spelling, strlen("movz"));
        add(spelling, size_suffix(spelling->operands->items[1]->size),
            size_suffix(spelling->operands->items[0]->size));
        return;
    }
    const char *name = other_name(spelling);
    if (x86_is_string(info))
        add_start_of_name(spelling, strlen(spelling->name) - 1);
    else
        add(spelling, name ? name : spelling->name, "");
    if (spelling->is_att && spelling->memory)
        add(spelling, memory_suffix(spelling), "");
}

void x86_print_mnemonic(const struct x86_instruction *instruction, enum syntax syntax,
                        struct x86_operands *operands, struct instruction_text *text)
{
    const ZydisDecodedInstruction *info = &instruction->info;
    struct spelling spelling = {.info = info,
                                .name = ZydisMnemonicGetString(info->mnemonic),
                                .operands = operands,
                                .memory = NULL,
                                .text = text,
                                .is_att = syntax == SYNTAX_ATT};
    for (unsigned i = 0; i < operands->count; i++)
        if (operands->items[i]->type == ZYDIS_OPERAND_TYPE_MEMORY)
            spelling.memory = operands->items[i];

    x86_print_prefixes(info, text);
    if (x86_is_x87(info))
        spell_x87(&spelling, instruction->follows_wait);
    else if (!spell_conditional(&spelling) && !spell_immediate(&spelling))
        spell_plain(&spelling);
}
