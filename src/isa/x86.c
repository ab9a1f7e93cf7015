#include "isa/x86.h"

#include "base/map.h"

#include <elf.h>

enum {
    OPCODE_FWAIT = 0x9b,
    SIB_NO_INDEX = 4,
    SIB_STACK_POINTER = 4,
    RM_RELATIVE = 5, // with mod 0
};

// Traits come from operands, which take as long again to decode. They are the same for all
// instructions of one form, so each form is examined once.
struct form {
    uint64_t key;
    enum flow flow;
    struct x86_work work;
};

struct x86_decoder {
    struct decoder base;
    ZydisDecoder zydis;
    ZydisDecoder minimal; // faster, and gives little more than the mnemonic and the raw fields
    enum syntax syntax;
    MAP(struct form) forms;
};

static unsigned vector_length_code(const ZydisDecodedInstruction *info)
{
    switch (info->encoding) {
    case ZYDIS_INSTRUCTION_ENCODING_VEX: return info->raw.vex.L;
    case ZYDIS_INSTRUCTION_ENCODING_XOP: return info->raw.xop.L;
    case ZYDIS_INSTRUCTION_ENCODING_EVEX:
        return info->raw.evex.b << 2 | info->raw.evex.L2 << 1 | info->raw.evex.L;
    default: return 0;
    }
}

// Whether the SIB byte's base or index means one of r8 to r15. Only REX does not invert these bits.
static bool has_extended_sib(const ZydisDecodedInstruction *info)
{
    switch (info->encoding) {
    case ZYDIS_INSTRUCTION_ENCODING_VEX: return !info->raw.vex.B || !info->raw.vex.X;
    case ZYDIS_INSTRUCTION_ENCODING_XOP: return !info->raw.xop.B || !info->raw.xop.X;
    case ZYDIS_INSTRUCTION_ENCODING_EVEX: return !info->raw.evex.B || !info->raw.evex.X;
    default: return info->raw.rex.B || info->raw.rex.X;
    }
}

// As in 16(%rsp). A vector that is moved there is a spill, so this is a form of its own.
static bool has_stack_slot(const ZydisDecodedInstruction *info)
{
    return (info->attributes & ZYDIS_ATTRIB_HAS_SIB) && info->raw.sib.base == SIB_STACK_POINTER &&
           info->raw.sib.index == SIB_NO_INDEX && !has_extended_sib(info);
}

static uint64_t form_key(const ZydisDecodedInstruction *info)
{
    // An operand-size prefix tells SSE from MMX.
    bool has_prefix =
        info->raw.prefix_count && info->raw.prefixes[0].value == X86_PREFIX_OPERAND_SIZE;
    return (uint64_t)info->mnemonic << 32 | has_stack_slot(info) << 25 | has_prefix << 24 |
           vector_length_code(info) << 20 | info->opcode_map << 16 | info->opcode << 8 |
           info->encoding << 1 | x86_has_memory_modrm(info);
}

static bool is_locked(const ZydisDecodedInstruction *info)
{
    for (unsigned i = 0; i < info->raw.prefix_count; i++)
        if (info->raw.prefixes[i].value == X86_PREFIX_LOCK)
            return true;
    return false;
}

// The length, with an fwait before it, or zero.
static unsigned decode_without_operands(const ZydisDecoder *zydis, struct bytes code,
                                        ZydisDecoderContext *context, ZydisDecodedInstruction *info)
{
    if (UNLIKELY(code.data[0] == OPCODE_FWAIT) && code.size > 1 &&
        ZYAN_SUCCESS(
            ZydisDecoderDecodeInstruction(zydis, context, code.data + 1, code.size - 1, info)) &&
        x86_is_x87(info))
        return info->length + 1;
    return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(zydis, context, code.data, code.size, info))
               ? info->length
               : 0;
}

static bool decode_whole(const struct x86_decoder *decoder, struct bytes code, code_address address,
                         struct x86_instruction *whole)
{
    ZydisDecoderContext context;
    unsigned length = decode_without_operands(&decoder->zydis, code, &context, &whole->info);
    if (!length)
        return false;
    whole->next = address + length;
    whole->follows_wait = length != whole->info.length;
    return ZYAN_SUCCESS(ZydisDecoderDecodeOperands(&decoder->zydis, &context, &whole->info,
                                                   whole->operands, ZYDIS_MAX_OPERAND_COUNT));
}

static enum flow flow_of(const ZydisDecodedInstruction *info)
{
    switch (info->mnemonic) {
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_INT3: return FLOW_TRAP;
    case ZYDIS_MNEMONIC_INT: return FLOW_SYSTEM_CALL;
    case ZYDIS_MNEMONIC_XABORT:
    case ZYDIS_MNEMONIC_XEND: return FLOW_NEXT;
    default: break;
    }
    switch (info->meta.category) {
    case ZYDIS_CATEGORY_COND_BR: return FLOW_CONDITIONAL;
    case ZYDIS_CATEGORY_UNCOND_BR: return FLOW_JUMP;
    case ZYDIS_CATEGORY_CALL: return FLOW_CALL;
    case ZYDIS_CATEGORY_RET:
    case ZYDIS_CATEGORY_SYSRET: return FLOW_RETURN;
    case ZYDIS_CATEGORY_SYSCALL: return FLOW_SYSTEM_CALL;
    default: return FLOW_NEXT;
    }
}

// Before the long nop, assemblers padded with `lea 0(%esi),%esi`.
static bool is_old_padding(const ZydisDecodedInstruction *info)
{
    if (info->mnemonic != ZYDIS_MNEMONIC_LEA || x86_is_64_bit(info) || !info->raw.modrm.mod ||
        info->raw.disp.value)
        return false;
    if (info->attributes & ZYDIS_ATTRIB_HAS_SIB)
        return info->raw.sib.base == info->raw.modrm.reg && info->raw.sib.index == SIB_NO_INDEX;
    return info->raw.modrm.rm == info->raw.modrm.reg;
}

static const struct form *find_form(struct x86_decoder *decoder, struct bytes code,
                                    const ZydisDecodedInstruction *info)
{
    size_t known = decoder->forms.count;
    struct form *form = map_entry(&decoder->forms, form_key(info));
    struct x86_instruction whole;
    if (UNLIKELY(decoder->forms.count > known) && decode_whole(decoder, code, 0, &whole)) {
        form->flow = flow_of(&whole.info);
        x86_examine(&whole, &form->work);
    }
    return form;
}

static void decode(struct decoder *base, struct bytes code, struct instruction *instruction)
{
    struct x86_decoder *decoder = (struct x86_decoder *)base;
    ZydisDecodedInstruction info;
    instruction->length = decode_without_operands(&decoder->minimal, code, NULL, &info);
    if (!instruction->length) {
        instruction->length = 1;
        instruction->flow = FLOW_INVALID;
        return;
    }
    const struct form *form = find_form(decoder, code, &info);
    instruction->flow = form->flow;
    instruction->vector_bits = form->work.vector_bits;
    instruction->element_bits = form->work.element_bits;
    instruction->part_bits = form->work.part_bits;
    instruction->traits = form->work.traits | (is_locked(&info) ? TRAIT_ATOMIC : 0) |
                          (is_old_padding(&info) ? TRAIT_PADDING : 0);

    code_address next = instruction->address + instruction->length;
    if (info.raw.imm[0].is_relative) {
        instruction->has_target = true;
        instruction->target = x86_relative(&info, next, info.raw.imm[0].value.s);
    } else if (x86_is_64_bit(&info) && x86_has_memory_modrm(&info) && info.raw.modrm.mod == 0 &&
               info.raw.modrm.rm == RM_RELATIVE) {
        instruction->has_reference = true;
        instruction->reference = x86_relative(&info, next, info.raw.disp.value);
    }
}

static void find_effect(struct decoder *base, struct bytes code, code_address address,
                        struct effect *effect)
{
    struct x86_instruction whole;
    if (decode_whole((struct x86_decoder *)base, code, address, &whole))
        x86_effect(&whole, effect);
}

static void find_operands(struct decoder *base, struct bytes code, code_address address,
                          struct operands *operands)
{
    struct x86_instruction whole;
    if (decode_whole((struct x86_decoder *)base, code, address, &whole))
        x86_find_operands(&whole, operands);
}

static void print(struct decoder *base, struct bytes code, code_address address,
                  struct instruction_text *text)
{
    struct x86_decoder *decoder = (struct x86_decoder *)base;
    struct x86_instruction whole;
    if (decode_whole(decoder, code, address, &whole))
        x86_print(&whole, decoder->syntax, text);
}

static void destroy(struct decoder *base)
{
    struct x86_decoder *decoder = (struct x86_decoder *)base;
    map_deinit(&decoder->forms);
    free(decoder);
}

struct decoder *x86_decoder_create(struct architecture architecture, enum syntax syntax)
{
    static const struct decoder_operations operations = {.decode = decode,
                                                         .effect = find_effect,
                                                         .operands = find_operands,
                                                         .print = print,
                                                         .destroy = destroy};
    struct x86_decoder *decoder = allocate(1, sizeof *decoder);
    decoder->base.operations = &operations;
    decoder->syntax = syntax;
    if (architecture.machine == EM_X86_64)
        ZydisDecoderInit(&decoder->zydis, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    else
        ZydisDecoderInit(&decoder->zydis, ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32);
    decoder->minimal = decoder->zydis;
    ZydisDecoderEnableMode(&decoder->minimal, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
    return &decoder->base;
}
