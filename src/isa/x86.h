// What the x86 files share. Zydis decodes. The text is our own, since people know objdump's and
// Zydis's differs from it in mnemonics, suffixes, prefixes and operands alike.
#pragma once

#include "isa/backend.h"

#include <Zydis/Zydis.h>

enum {
    X86_PREFIX_OPERAND_SIZE = 0x66,
    X86_PREFIX_ADDRESS_SIZE = 0x67,
    X86_PREFIX_LOCK = 0xf0,
    X86_PREFIX_REPNE = 0xf2,
    X86_PREFIX_REP = 0xf3,
};

struct x86_instruction {
    ZydisDecodedInstruction info;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    code_address next; // the address after it, which relative operands count from
    bool follows_wait; // objdump joins fwait to the x87 instruction after it
};

// The operands that objdump shows, destination first.
struct x86_operands {
    const ZydisDecodedOperand *items[ZYDIS_MAX_OPERAND_COUNT];
    unsigned count;
};

static inline bool x86_is_64_bit(const ZydisDecodedInstruction *info)
{
    return info->machine_mode == ZYDIS_MACHINE_MODE_LONG_64;
}

static inline uint64_t x86_truncate(uint64_t value, unsigned bits)
{
    return bits && bits < 64 ? value & ((1ULL << bits) - 1) : value;
}

static inline code_address x86_relative(const ZydisDecodedInstruction *info, code_address next,
                                        int64_t distance)
{
    return x86_truncate(next + distance, info->stack_width);
}

static inline bool x86_has_memory_modrm(const ZydisDecodedInstruction *info)
{
    return (info->attributes & ZYDIS_ATTRIB_HAS_MODRM) && info->raw.modrm.mod != 3;
}

static inline bool x86_is_string(const ZydisDecodedInstruction *info)
{
    return info->meta.category == ZYDIS_CATEGORY_STRINGOP ||
           info->meta.category == ZYDIS_CATEGORY_IOSTRINGOP;
}

static inline bool x86_is_x87(const ZydisDecodedInstruction *info)
{
    return info->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT && (info->opcode & 0xf8) == 0xd8;
}

// A mov whose address or immediate has a form of its own, which can be 64 bits long.
static inline bool x86_is_offset_move(const ZydisDecodedInstruction *info)
{
    return info->mnemonic == ZYDIS_MNEMONIC_MOV && (info->opcode & 0xfc) == 0xa0;
}

// The fields of `struct instruction` that are the same for all instructions of one form.
struct x86_work {
    uint16_t traits, vector_bits;
    uint8_t element_bits, part_bits;
};

// `work` arrives zeroed.
void x86_examine(const struct x86_instruction *whole, struct x86_work *work);

void x86_effect(const struct x86_instruction *instruction, struct effect *effect);
void x86_find_operands(const struct x86_instruction *instruction, struct operands *operands);
void x86_print(const struct x86_instruction *instruction, enum syntax syntax,
               struct instruction_text *text);

// Writes prefixes and mnemonic. An immediate that the mnemonic spells out leaves `operands`.
void x86_print_mnemonic(const struct x86_instruction *instruction, enum syntax syntax,
                        struct x86_operands *operands, struct instruction_text *text);
void x86_print_prefixes(const ZydisDecodedInstruction *info, struct instruction_text *text);

// The segment that a prefix gives the memory operand, or none.
ZydisRegister x86_segment_override(const ZydisDecodedInstruction *info);
