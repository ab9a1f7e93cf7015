// A function that is known only as LLVM's disassembly of it. Flow, targets and the kind of work are
// told from the words, for x86 and AArch64.
#pragma once

#include "code/image/generated.h"
#include "format/jit/map_asm.h"
#include "isa/decoder.h"

// Zeroed, it is empty.
struct assembly_text {
    VECTOR(struct instruction) instructions;
    VECTOR(struct asm_line) lines; // one for each
};

// `compilation` has FORM_TEXT.
void assembly_text_init(struct assembly_text *text, const struct compilation *compilation,
                        struct architecture architecture);
void assembly_text_deinit(struct assembly_text *text);

// As decoder_print, with a branch's displacement turned into its target.
void assembly_text_print(const struct assembly_text *text, uint32_t index,
                         struct instruction_text *printed);
