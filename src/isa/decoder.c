#include "isa/backend.h"

#include <elf.h>

static bool is_x86(struct architecture architecture)
{
    return architecture.machine == EM_X86_64 || architecture.machine == EM_386;
}

bool forms_addresses_in_pairs(struct architecture architecture)
{
    return architecture.machine == EM_AARCH64 || architecture.machine == EM_RISCV;
}

bool architecture_has_operands(struct architecture architecture)
{
    return architecture.machine == EM_X86_64;
}

bool are_prefixes(struct architecture architecture, struct bytes bytes)
{
    // lock, the two repeats, operand and address size, the two branch hints, and fwait
    static const uint8_t prefixes[] = {0xf0, 0xf2, 0xf3, 0x66, 0x67, 0x2e, 0x3e, 0x9b};
    for (size_t i = 0; i < bytes.size; i++)
        if (!memchr(prefixes, bytes.data[i], sizeof prefixes))
            return false;
    return is_x86(architecture);
}

struct error *decoder_create(struct architecture architecture, enum syntax syntax,
                             struct decoder **decoder)
{
    *decoder = NULL;
    if (!is_x86(architecture))
        return risc_decoder_create(architecture, syntax, decoder);
    *decoder = x86_decoder_create(architecture, syntax);
    return NULL;
}

void decoder_destroy(struct decoder *decoder)
{
    if (decoder)
        decoder->operations->destroy(decoder);
}

void decoder_decode(struct decoder *decoder, struct bytes code, code_address address,
                    struct instruction *instruction)
{
    *instruction = (struct instruction){.address = address};
    decoder->operations->decode(decoder, code, instruction);
}

void decoder_effect(struct decoder *decoder, struct bytes code, code_address address,
                    struct effect *effect)
{
    *effect = (struct effect){0};
    decoder->operations->effect(decoder, code, address, effect);
}

void decoder_operands(struct decoder *decoder, struct bytes code, code_address address,
                      struct operands *operands)
{
    *operands = (struct operands){0};
    decoder->operations->operands(decoder, code, address, operands);
}

void decoder_print(struct decoder *decoder, struct bytes code, code_address address,
                   struct instruction_text *text)
{
    text->length = text->mnemonic_length = text->address_start = text->address_length = 0;
    decoder->operations->print(decoder, code, address, text);
    if (!text->length) {
        instruction_text_add(text, "(bad)");
        text->mnemonic_length = text->length;
    }
    text->text[text->length] = '\0';
}

void instruction_text_add(struct instruction_text *text, const char *string)
{
    for (; *string; string++)
        instruction_text_add_char(text, *string);
}

void instruction_text_add_hex(struct instruction_text *text, uint64_t value)
{
    instruction_text_add(text, "0x");
    for (int shift = (63 - __builtin_clzll(value | 1)) & ~3; shift >= 0; shift -= 4)
        instruction_text_add_char(text, "0123456789abcdef"[value >> shift & 15]);
}
