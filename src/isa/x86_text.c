// Operands as objdump writes them, in both syntaxes.
#include "isa/x86.h"

struct printer {
    const struct x86_instruction *instruction;
    const ZydisDecodedInstruction *info;
    struct instruction_text *text;
    bool is_att;
};

static void add(const struct printer *printer, const char *string)
{
    instruction_text_add(printer->text, string);
}

static void add_register_name(const struct printer *printer, const char *name)
{
    add(printer, printer->is_att ? "%" : "");
    add(printer, name);
}

static void add_register(const struct printer *printer, ZydisRegister value)
{
    add_register_name(printer, ZydisRegisterGetString(value));
}

static void add_signed(const struct printer *printer, int64_t value, const char *plus)
{
    add(printer, value < 0 ? "-" : plus);
    instruction_text_add_hex(printer->text, magnitude(value));
}

// A SIB byte that has no index and was not needed shows as an index that is always zero.
static const char *index_name(const ZydisDecodedInstruction *info,
                              const ZydisDecodedOperand *operand)
{
    if (operand->mem.index)
        return ZydisRegisterGetString(operand->mem.index);
    if (!(info->attributes & ZYDIS_ATTRIB_HAS_SIB))
        return NULL;
    bool is_needed = operand->mem.base ? info->raw.sib.base == 4 : info->address_width == 64;
    if (is_needed && !info->raw.sib.scale)
        return NULL;
    return info->address_width == 64 ? "riz" : "eiz";
}

static void add_scale(const struct printer *printer, const char *separator)
{
    if (!(printer->info->attributes & ZYDIS_ATTRIB_HAS_SIB))
        return;
    add(printer, separator);
    instruction_text_add_char(printer->text, "1248"[printer->info->raw.sib.scale]);
}

static void add_att_address(const struct printer *printer, const ZydisDecodedOperand *operand,
                            const char *index)
{
    if (operand->mem.disp.has_displacement)
        add_signed(printer, operand->mem.disp.value, "");
    add(printer, "(");
    if (operand->mem.base)
        add_register(printer, operand->mem.base);
    if (index) {
        add(printer, ",");
        add_register_name(printer, index);
        add_scale(printer, ",");
    }
    add(printer, ")");
}

static void add_intel_address(const struct printer *printer, const ZydisDecodedOperand *operand,
                              const char *index)
{
    add(printer, "[");
    uint8_t start = printer->text->length;
    if (operand->mem.base)
        add_register(printer, operand->mem.base);
    if (index) {
        add(printer, operand->mem.base ? "+" : "");
        add(printer, index);
        add_scale(printer, "*");
    }
    if (operand->mem.base == ZYDIS_REGISTER_RIP) {
        add(printer, "+");
        instruction_text_add_hex(printer->text, operand->mem.disp.value);
        instruction_text_mark_address(printer->text, start);
    } else if (operand->mem.disp.has_displacement) {
        add_signed(printer, operand->mem.disp.value, "+");
    }
    add(printer, "]");
}

static const char *intel_size_name(unsigned bits)
{
    switch (bits) {
    case 8: return "BYTE";
    case 16: return "WORD";
    case 32: return "DWORD";
    case 48: return "FWORD";
    case 64: return "QWORD";
    case 80: return "TBYTE";
    case 128: return "XMMWORD";
    case 256: return "YMMWORD";
    case 512: return "ZMMWORD";
    default: return NULL;
    }
}

static bool is_broadcast(const ZydisDecodedInstruction *info)
{
    return info->avx.broadcast.mode && !info->avx.broadcast.is_static;
}

static void add_intel_size(const struct printer *printer, const ZydisDecodedOperand *operand)
{
    const ZydisDecodedInstruction *info = printer->info;
    const char *name =
        intel_size_name(info->meta.category == ZYDIS_CATEGORY_PREFETCH ? 8 : operand->size);
    if (!name || operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN || x86_is_offset_move(info) ||
        info->mnemonic == ZYDIS_MNEMONIC_LDDQU || info->mnemonic == ZYDIS_MNEMONIC_VLDDQU)
        return;
    add(printer, name);
    add(printer, is_broadcast(info) ? " BCST " : " PTR ");
}

static void add_memory(const struct printer *printer, const ZydisDecodedOperand *operand)
{
    static const char *const broadcasts[] = {"",        "{1to2}",  "{1to4}", "{1to8}",
                                             "{1to16}", "{1to32}", "{1to64}"};
    const ZydisDecodedInstruction *info = printer->info;
    const char *index = index_name(info, operand);
    bool is_absolute = !operand->mem.base && !index;
    ZydisRegister segment = x86_segment_override(info);
    if (x86_is_string(info) &&
        ZydisRegisterGetId(operand->mem.base) == ZydisRegisterGetId(ZYDIS_REGISTER_RDI))
        segment = ZYDIS_REGISTER_ES;
    else if (!segment && (x86_is_string(info) || (is_absolute && !printer->is_att)))
        segment = ZYDIS_REGISTER_DS;

    if (!printer->is_att)
        add_intel_size(printer, operand);
    if (segment) {
        add_register(printer, segment);
        add(printer, ":");
    }
    uint8_t start = printer->text->length;
    if (is_absolute)
        instruction_text_add_hex(printer->text,
                                 x86_truncate(operand->mem.disp.value, info->address_width));
    else if (printer->is_att)
        add_att_address(printer, operand, index);
    else
        add_intel_address(printer, operand, index);
    if (printer->is_att && operand->mem.base == ZYDIS_REGISTER_RIP)
        instruction_text_mark_address(printer->text, start);
    if (printer->is_att && is_broadcast(info) &&
        info->avx.broadcast.mode < ARRAY_LENGTH(broadcasts))
        add(printer, broadcasts[info->avx.broadcast.mode]);
}

static void add_number(const struct printer *printer, uint64_t value)
{
    add(printer, printer->is_att ? "$" : "");
    instruction_text_add_hex(printer->text, value);
}

static void add_immediate(const struct printer *printer, const ZydisDecodedOperand *operand)
{
    const ZydisDecodedInstruction *info = printer->info;
    if (operand->imm.is_relative) {
        uint8_t start = printer->text->length;
        instruction_text_add_hex(
            printer->text, x86_relative(info, printer->instruction->next, operand->imm.value.s));
        instruction_text_mark_address(printer->text, start);
    } else if (!info->raw.imm[0].size) {
        add(printer, "1");
    } else {
        bool extends = operand->imm.is_signed && info->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT;
        add_number(printer, x86_truncate(operand->imm.value.u,
                                         extends ? info->operand_width : operand->size));
    }
}

static void add_register_operand(const struct printer *printer, const ZydisDecodedOperand *operand)
{
    ZydisRegister value = operand->reg.value;
    ZydisInstructionCategory category = printer->info->meta.category;
    if (ZydisRegisterGetClass(value) == ZYDIS_REGCLASS_X87) {
        add_register_name(printer, "st");
        if (operand->encoding == ZYDIS_OPERAND_ENCODING_MODRM_RM)
            add(printer, (char[]){'(', '0' + value - ZYDIS_REGISTER_ST0, ')', '\0'});
    } else if (value == ZYDIS_REGISTER_DX && printer->is_att &&
               (category == ZYDIS_CATEGORY_IO || category == ZYDIS_CATEGORY_IOSTRINGOP)) {
        add(printer, "(%dx)");
    } else if (printer->info->opcode == 0x8e && printer->info->mnemonic == ZYDIS_MNEMONIC_MOV &&
               operand->id == 1 && printer->info->operand_width == 32) {
        // A segment takes 16 bits of what is written as a whole register.
        add_register(printer, value - ZYDIS_REGISTER_AX + ZYDIS_REGISTER_EAX);
    } else {
        add_register(printer, value);
    }
}

static void add_operand(const struct printer *printer, const ZydisDecodedOperand *operand)
{
    if (printer->is_att && printer->info->meta.branch_type &&
        operand->type != ZYDIS_OPERAND_TYPE_IMMEDIATE &&
        operand->type != ZYDIS_OPERAND_TYPE_POINTER)
        add(printer, "*");
    switch (operand->type) {
    case ZYDIS_OPERAND_TYPE_REGISTER: add_register_operand(printer, operand); break;
    case ZYDIS_OPERAND_TYPE_MEMORY: add_memory(printer, operand); break;
    case ZYDIS_OPERAND_TYPE_IMMEDIATE: add_immediate(printer, operand); break;
    default:
        add_number(printer, operand->ptr.segment);
        add(printer, printer->is_att ? "," : ":");
        add_number(printer, operand->ptr.offset);
    }
}

static void add_mask(const struct printer *printer)
{
    if (printer->info->avx.mask.reg <= ZYDIS_REGISTER_K0)
        return;
    add(printer, "{");
    add_register(printer, printer->info->avx.mask.reg);
    add(printer, printer->info->raw.evex.z ? "}{z}" : "}");
}

static bool is_shown(const ZydisDecodedInstruction *info, const ZydisDecodedOperand *operand,
                     bool is_att)
{
    bool is_register = operand->type == ZYDIS_OPERAND_TYPE_REGISTER;
    if (x86_is_string(info))
        return operand->id < 2;
    if (operand->encoding == ZYDIS_OPERAND_ENCODING_MASK)
        return false;
    if (info->mnemonic == ZYDIS_MNEMONIC_NOP)
        return operand->id == 0;
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && !info->raw.imm[0].size)
        return !is_att; // the count of a shift by one
    if (info->mnemonic == ZYDIS_MNEMONIC_FUCOMP)
        return operand->encoding == ZYDIS_OPERAND_ENCODING_MODRM_RM;
    if (is_register && operand->reg.value == ZYDIS_REGISTER_XMM0 && operand->id == 2)
        return true; // the selector of a blend
    return operand->visibility != ZYDIS_OPERAND_VISIBILITY_HIDDEN;
}

static struct x86_operands shown_operands(const struct printer *printer)
{
    static const ZydisDecodedOperand ax = {.type = ZYDIS_OPERAND_TYPE_REGISTER,
                                           .reg = {ZYDIS_REGISTER_AX}};
    const ZydisDecodedInstruction *info = printer->info;
    if (info->mnemonic == ZYDIS_MNEMONIC_NOP && info->opcode == 0x90 && info->operand_width == 16)
        return (struct x86_operands){{&ax, &ax}, 2};
    struct x86_operands shown = {.count = 0};
    for (unsigned i = 0; i < info->operand_count; i++)
        if (is_shown(info, &printer->instruction->operands[i], printer->is_att))
            shown.items[shown.count++] = &printer->instruction->operands[i];
    return shown;
}

// The operand beside which the rounding mode stands: the last vector register.
static unsigned rounded_operand(const struct x86_operands *operands, bool is_att)
{
    unsigned i = operands->count - 1;
    while (i > 0 && (operands->items[i]->type != ZYDIS_OPERAND_TYPE_REGISTER ||
                     (is_att && ZydisRegisterGetClass(operands->items[i]->reg.value) <=
                                    ZYDIS_REGCLASS_GPR64)))
        i--;
    return i;
}

void x86_print(const struct x86_instruction *instruction, enum syntax syntax,
               struct instruction_text *text)
{
    static const char *const roundings[] = {"{sae}", "{rn-sae}", "{rd-sae}", "{ru-sae}",
                                            "{rz-sae}"};
    const ZydisDecodedInstruction *info = &instruction->info;
    struct printer printer = {
        .instruction = instruction, .info = info, .text = text, .is_att = syntax == SYNTAX_ATT};
    struct x86_operands operands = shown_operands(&printer);
    x86_print_mnemonic(instruction, syntax, &operands, text);
    text->mnemonic_length = text->length;

    bool rounds = info->avx.has_sae || info->avx.rounding.mode;
    unsigned rounded = rounds ? rounded_operand(&operands, printer.is_att) : NO_ID;
    bool is_reversed = printer.is_att && info->mnemonic != ZYDIS_MNEMONIC_ENTER;
    for (unsigned position = 0; position < operands.count; position++) {
        unsigned i = is_reversed ? operands.count - 1 - position : position;
        add(&printer, position ? "," : " ");
        if (i == rounded && printer.is_att) {
            add(&printer, roundings[info->avx.rounding.mode]);
            add(&printer, ",");
        }
        add_operand(&printer, operands.items[i]);
        if (i == 0)
            add_mask(&printer);
        if (i == rounded && !printer.is_att)
            add(&printer, roundings[info->avx.rounding.mode]);
    }
}
