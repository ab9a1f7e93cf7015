// What each architecture supplies to be a decoder. Only this folder includes it.
#pragma once

#include "isa/operands.h"

enum {
    TRAITS_OF_ATOMIC_UPDATE = TRAIT_LOAD | TRAIT_STORE | TRAIT_ATOMIC
};

// The first member of each architecture's own state.
struct decoder {
    const struct decoder_operations *operations;
};

struct decoder_operations {
    // `instruction` arrives with its address, and otherwise zero.
    void (*decode)(struct decoder *, struct bytes code, struct instruction *instruction);
    // `effect` arrives zero.
    void (*effect)(struct decoder *, struct bytes code, code_address, struct effect *effect);
    // `operands` arrives zero. NULL where the architecture has none.
    void (*operands)(struct decoder *, struct bytes code, code_address, struct operands *operands);
    // `text` arrives empty, and is left so where the bytes are no instruction.
    void (*print)(struct decoder *, struct bytes code, code_address, struct instruction_text *text);
    void (*destroy)(struct decoder *);
};

struct decoder *x86_decoder_create(struct architecture architecture, enum syntax syntax);
MUST_CHECK struct error *risc_decoder_create(struct architecture architecture, enum syntax syntax,
                                             struct decoder **result);

// These cut what does not fit.
void instruction_text_add(struct instruction_text *text, const char *string);
void instruction_text_add_hex(struct instruction_text *text, uint64_t value);

static inline void instruction_text_add_char(struct instruction_text *text, char character)
{
    if (text->length < INSTRUCTION_TEXT_SIZE - 1)
        text->text[text->length++] = character;
}

// Says that all from `start` on stands for the target or the reference.
static inline void instruction_text_mark_address(struct instruction_text *text, uint8_t start)
{
    text->address_start = start;
    text->address_length = text->length - start;
}
