// objdump names each prefix that does not show in the mnemonic or an operand.
#include "isa/x86.h"

static ZydisRegister segment_of(uint8_t prefix)
{
    switch (prefix) {
    case 0x26: return ZYDIS_REGISTER_ES;
    case 0x2e: return ZYDIS_REGISTER_CS;
    case 0x36: return ZYDIS_REGISTER_SS;
    case 0x3e: return ZYDIS_REGISTER_DS;
    case 0x64: return ZYDIS_REGISTER_FS;
    case 0x65: return ZYDIS_REGISTER_GS;
    default: return ZYDIS_REGISTER_NONE;
    }
}

static bool addresses_memory(const ZydisDecodedInstruction *info)
{
    return x86_has_memory_modrm(info) || x86_is_string(info) || x86_is_offset_move(info);
}

ZydisRegister x86_segment_override(const ZydisDecodedInstruction *info)
{
    if (!addresses_memory(info) || (info->attributes & ZYDIS_ATTRIB_HAS_NOTRACK))
        return ZYDIS_REGISTER_NONE;
    for (unsigned i = info->raw.prefix_count; i-- > 0;) {
        ZydisRegister segment = segment_of(info->raw.prefixes[i].value);
        if (segment >= (x86_is_64_bit(info) ? ZYDIS_REGISTER_FS : ZYDIS_REGISTER_ES))
            return segment;
    }
    return ZYDIS_REGISTER_NONE;
}

static bool is_repeated_later(const ZydisDecodedInstruction *info, unsigned index)
{
    for (unsigned i = index + 1; i < info->raw.prefix_count; i++)
        if (info->raw.prefixes[i].value == info->raw.prefixes[index].value)
            return true;
    return false;
}

static const char *repeat_name(const ZydisDecodedInstruction *info, uint8_t prefix)
{
    if (prefix == X86_PREFIX_REP)
        return info->attributes & ZYDIS_ATTRIB_HAS_XRELEASE ? "xrelease"
               : info->attributes & ZYDIS_ATTRIB_HAS_REP    ? "rep"
                                                            : "repz";
    return info->attributes & ZYDIS_ATTRIB_HAS_XACQUIRE ? "xacquire"
           : info->attributes & ZYDIS_ATTRIB_HAS_BND    ? "bnd"
                                                        : "repnz";
}

// NULL where it shows otherwise.
static const char *prefix_name(const ZydisDecodedInstruction *info, unsigned index)
{
    uint8_t prefix = info->raw.prefixes[index].value;
    bool is_last = !is_repeated_later(info, index);
    if (info->raw.prefixes[index].type == ZYDIS_PREFIX_TYPE_MANDATORY && !x86_is_string(info))
        return NULL;
    switch (prefix) {
    case X86_PREFIX_LOCK: return "lock";
    case X86_PREFIX_REP:
    case X86_PREFIX_REPNE: return repeat_name(info, prefix);
    case X86_PREFIX_OPERAND_SIZE: return is_last && info->operand_width == 16 ? NULL : "data16";
    case X86_PREFIX_ADDRESS_SIZE:
        if (is_last && (addresses_memory(info) || info->meta.category == ZYDIS_CATEGORY_COND_BR))
            return NULL;
        return x86_is_64_bit(info) ? "addr32" : "addr16";
    default: break;
    }
    ZydisRegister segment = segment_of(prefix);
    if (segment == ZYDIS_REGISTER_DS && (info->attributes & ZYDIS_ATTRIB_HAS_NOTRACK))
        return "notrack";
    if (!segment || (is_last && segment == x86_segment_override(info)) ||
        (info->attributes & (ZYDIS_ATTRIB_HAS_BRANCH_TAKEN | ZYDIS_ATTRIB_HAS_BRANCH_NOT_TAKEN)))
        return NULL;
    return ZydisRegisterGetString(segment);
}

// Linkers pad the calls of thread-local storage with a REX that does nothing.
static bool has_idle_rex(const ZydisDecodedInstruction *info)
{
    return (info->attributes & ZYDIS_ATTRIB_HAS_REX) && info->raw.rex.W &&
           (info->meta.branch_type == ZYDIS_BRANCH_TYPE_NEAR ||
            info->meta.branch_type == ZYDIS_BRANCH_TYPE_SHORT ||
            info->mnemonic == ZYDIS_MNEMONIC_PUSH || info->mnemonic == ZYDIS_MNEMONIC_POP);
}

void x86_print_prefixes(const ZydisDecodedInstruction *info, struct instruction_text *text)
{
    for (unsigned i = 0; i < info->raw.prefix_count; i++) {
        const char *name = prefix_name(info, i);
        if (name) {
            instruction_text_add(text, name);
            instruction_text_add_char(text, ' ');
        }
    }
    if (has_idle_rex(info)) {
        instruction_text_add(text, "rex.W");
        instruction_text_add(text, info->raw.rex.R ? "R" : "");
        instruction_text_add(text, info->raw.rex.X ? "X" : "");
        instruction_text_add(text, info->raw.rex.B ? "B " : " ");
    }
}
