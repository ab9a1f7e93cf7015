#include "code/flow/assembly_text.h"

#include "format/jit/lines.h"

#include <elf.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>

// The first rule of a list whose pattern fits a mnemonic holds.
struct rule {
    const char *pattern;
    unsigned value;
};

// clang-format off
static const struct rule x86_flows[] = {
    {"jmp*", FLOW_JUMP}, {"j*", FLOW_CONDITIONAL}, {"loop*", FLOW_CONDITIONAL},
    {"call*", FLOW_CALL}, {"ret*", FLOW_RETURN}, {"ud2", FLOW_TRAP}, {"int3", FLOW_TRAP},
    {"invalid", FLOW_INVALID}, {"*", FLOW_NEXT}};

static const struct rule x86_traits[] = {
    {"*div[sp][sd]", TRAIT_FLOAT | TRAIT_DIVIDE}, {"*sqrt[sp][sd]", TRAIT_FLOAT | TRAIT_DIVIDE},
    {"*div*", TRAIT_DIVIDE}, {"lock", TRAIT_ATOMIC}, {"nop*", TRAIT_PADDING},
    {"*add[sp][sd]", TRAIT_FLOAT}, {"*sub[sp][sd]", TRAIT_FLOAT}, {"*mul[sp][sd]", TRAIT_FLOAT},
    {"vf*[sp][sd]", TRAIT_FLOAT}, {"*", 0}};

static const struct rule x86_packed[] = {
    {"pop*", false}, {"push*", false}, {"*p[sd]", true}, {"p*", true}, {"vp*", true},
    {"*movdq*", true}, {"*", false}};

static const struct rule aarch64_flows[] = {
    {"b", FLOW_JUMP}, {"br", FLOW_JUMP}, {"b.*", FLOW_CONDITIONAL}, {"[ct]bz", FLOW_CONDITIONAL},
    {"[ct]bnz", FLOW_CONDITIONAL}, {"bl", FLOW_CALL}, {"blr", FLOW_CALL}, {"ret*", FLOW_RETURN},
    {"brk", FLOW_TRAP}, {"invalid", FLOW_INVALID}, {"*", FLOW_NEXT}};

static const struct rule aarch64_traits[] = {
    {"fdiv", TRAIT_FLOAT | TRAIT_DIVIDE}, {"fsqrt", TRAIT_FLOAT | TRAIT_DIVIDE},
    {"[su]div", TRAIT_DIVIDE}, {"fmov", 0}, {"f*", TRAIT_FLOAT}, {"nop", TRAIT_PADDING}, {"*", 0}};

// By the operands.
static const struct rule x86_widths[] = {{"*%zmm*", 512}, {"*%ymm*", 256}, {"*%xmm*", 128}, {"*", 0}};
static const struct rule aarch64_widths[] = {
    {"*.16b*", 128}, {"*.8h*", 128}, {"*.4s*", 128}, {"*.2d*", 128}, {"*.[248][bhs]*", 64}, {"*", 0}};
// clang-format on

static unsigned apply(const struct rule *rules, struct bytes words)
{
    char text[INSTRUCTION_TEXT_SIZE] = "";
    if (words.size)
        memcpy(text, words.data, MINIMUM(words.size, sizeof text - 1));
    while (!(rules->pattern[0] == '*' && !rules->pattern[1]) && fnmatch(rules->pattern, text, 0))
        rules++;
    return rules->value;
}

static struct bytes last_operand(struct bytes operands)
{
    const uint8_t *comma = operands.size ? memrchr(operands.data, ',', operands.size) : NULL;
    return comma ? without_leading_blanks(bytes_from(operands, comma + 1 - operands.data))
                 : operands;
}

static bool read_displacement(struct bytes operand, uint64_t *displacement)
{
    operand = bytes_from(operand, bytes_start_with(operand, "#"));
    bool is_negative = bytes_start_with(operand, "-");
    operand = bytes_from(operand, is_negative);
    if (!take_number(&operand, bytes_start_with(operand, "0x") ? 16 : 10, displacement))
        return false;
    *displacement = is_negative ? -*displacement : *displacement;
    return !operand.size;
}

static void understand(const struct asm_line *line, bool is_x86, struct instruction *instruction)
{
    instruction->flow = apply(is_x86 ? x86_flows : aarch64_flows, line->mnemonic);
    instruction->traits = apply(is_x86 ? x86_traits : aarch64_traits, line->mnemonic);
    if (!is_x86 || apply(x86_packed, line->mnemonic))
        instruction->vector_bits = apply(is_x86 ? x86_widths : aarch64_widths, line->operands);
    bool can_have_target = instruction->flow == FLOW_JUMP || instruction->flow == FLOW_CALL ||
                           instruction->flow == FLOW_CONDITIONAL;
    uint64_t displacement = 0;
    instruction->has_target =
        can_have_target && read_displacement(last_operand(line->operands), &displacement);
    // x86 counts from the next instruction, AArch64 from the branch.
    if (instruction->has_target)
        instruction->target =
            instruction->address + (is_x86 ? instruction->length : 0) + displacement;
}

void assembly_text_init(struct assembly_text *text, const struct compilation *compilation,
                        struct architecture architecture)
{
    *text = (struct assembly_text){0};
    struct bytes lines = {compilation->text, compilation->count};
    for (struct asm_line line; asm_next_line(&lines, compilation->text_base, &line);) {
        if (line.offset < compilation->size &&
            (!text->lines.count || line.offset > vector_last(&text->lines)->offset))
            vector_push(&text->lines, line);
    }
    vector_each(line, &text->lines) {
        uint64_t end = line < vector_last(&text->lines) ? line[1].offset : compilation->size;
        struct instruction instruction = {compilation->start + line->offset,
                                          .length = MINIMUM(end - line->offset, UINT8_MAX)};
        understand(line, architecture.machine != EM_AARCH64, &instruction);
        vector_push(&text->instructions, instruction);
    }
}

void assembly_text_deinit(struct assembly_text *text)
{
    vector_deinit(&text->instructions);
    vector_deinit(&text->lines);
}

static void add_words(struct instruction_text *printed, const void *words, size_t length)
{
    length = MINIMUM(length, sizeof printed->text - 1 - printed->length);
    for (size_t i = 0; i < length; i++) {
        uint8_t byte = ((const uint8_t *)words)[i];
        printed->text[printed->length++] = (char)(byte < ' ' ? ' ' : byte);
    }
    printed->text[printed->length] = '\0';
}

void assembly_text_print(const struct assembly_text *text, uint32_t index,
                         struct instruction_text *printed)
{
    const struct instruction *instruction = &text->instructions.items[index];
    struct asm_line line = text->lines.items[index];
    *printed = (struct instruction_text){0};
    add_words(printed, line.mnemonic.data, line.mnemonic.size);
    printed->mnemonic_length = printed->length;
    add_words(printed, " ", line.operands.size > 0);
    line.operands.size -= instruction->has_target ? last_operand(line.operands).size : 0;
    add_words(printed, line.operands.data, line.operands.size);
    if (!instruction->has_target)
        return;
    char target[sizeof "0x0123456789abcdef"];
    printed->address_start = printed->length;
    add_words(printed, target, snprintf(target, sizeof target, "0x%" PRIx64, instruction->target));
    printed->address_length = printed->length - printed->address_start;
}
