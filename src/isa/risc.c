#include "isa/risc.h"

#include "base/memory.h"
#include "isa/llvm.h"

#include <elf.h>

struct risc_decoder {
    struct decoder base;
    struct architecture architecture;
    void (*read)(struct bytes code, struct meaning *meaning); // NULL where we know only the text
    struct llvm_disassembler *llvm;                           // NULL where no text is wanted
};

// How far to step over what is no instruction.
static size_t alignment(struct architecture architecture)
{
    switch (architecture.machine) {
    case EM_RISCV:
    case EM_S390:
    case EM_68K: return 2;
    case EM_BPF: return 8;
    default: return 4;
    }
}

static struct meaning read_meaning(const struct risc_decoder *decoder, struct bytes code,
                                   code_address address)
{
    struct meaning meaning = {.instruction.address = address};
    struct instruction_text unused = {.length = 0};
    if (decoder->read)
        decoder->read(code, &meaning);
    else
        meaning.instruction.length = llvm_disassemble(decoder->llvm, code, address, &unused);
    if (!meaning.instruction.length) {
        meaning.instruction.length = MINIMUM(alignment(decoder->architecture), code.size);
        meaning.instruction.flow = FLOW_INVALID;
    }
    return meaning;
}

static void decode(struct decoder *base, struct bytes code, struct instruction *instruction)
{
    *instruction =
        read_meaning((struct risc_decoder *)base, code, instruction->address).instruction;
}

static void find_effect(struct decoder *base, struct bytes code, code_address address,
                        struct effect *effect)
{
    struct risc_decoder *decoder = (struct risc_decoder *)base;
    if (decoder->read)
        *effect = read_meaning(decoder, code, address).effect;
}

// LLVM writes a distance where people want the address. It is always the last operand.
static void replace_last_operand(struct instruction_text *text, code_address address)
{
    while (text->length > text->mnemonic_length + 1 && text->text[text->length - 1] != ' ')
        text->length--;
    instruction_text_add_hex(text, address);
}

static void print(struct decoder *base, struct bytes code, code_address address,
                  struct instruction_text *text)
{
    struct risc_decoder *decoder = (struct risc_decoder *)base;
    if (!llvm_disassemble(decoder->llvm, code, address, text) || !decoder->read)
        return;
    struct meaning meaning = read_meaning(decoder, code, address);
    const struct instruction *instruction = &meaning.instruction;
    if (instruction->has_target || instruction->has_reference) {
        replace_last_operand(text, instruction->has_target ? instruction->target
                                                           : instruction->reference);
        const char *space = memrchr(text->text, ' ', text->length);
        instruction_text_mark_address(text, space ? space + 1 - text->text : text->length);
    } else if (meaning.effect.kind == EFFECT_PAGE && decoder->read == aarch64_read) {
        replace_last_operand(text, meaning.effect.offset);
    }
}

static void destroy(struct decoder *base)
{
    llvm_disassembler_destroy(((struct risc_decoder *)base)->llvm);
    free(base);
}

struct error *risc_decoder_create(struct architecture architecture, enum syntax syntax,
                                  struct decoder **result)
{
    static const struct decoder_operations operations = {
        .decode = decode, .effect = find_effect, .print = print, .destroy = destroy};
    struct risc_decoder decoder = {{&operations}, architecture};
    if (architecture.machine == EM_AARCH64)
        decoder.read = aarch64_read;
    else if (architecture.machine == EM_RISCV && architecture.is_64_bit)
        decoder.read = riscv_read;
    if (syntax != SYNTAX_NONE || !decoder.read)
        TRY(llvm_disassembler_create(architecture, &decoder.llvm));
    *result = memcpy(allocate(1, sizeof decoder), &decoder, sizeof decoder);
    return NULL;
}
