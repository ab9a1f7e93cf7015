// LLVM's disassembler, which gives the text for all but x86. It takes longer to load than most
// commands take to run and not everyone has it, so it is loaded when first needed.
#pragma once

#include "isa/decoder.h"

struct llvm_disassembler;

// $HOTLOOP_LLVM names the library, where the newest that the loader finds is not the one wanted.
MUST_CHECK struct error *llvm_disassembler_create(struct architecture architecture,
                                                  struct llvm_disassembler **disassembler);

// Accepts NULL.
void llvm_disassembler_destroy(struct llvm_disassembler *disassembler);

// Adds to an empty `text`, and gives the instruction's length; zero if there is none.
size_t llvm_disassemble(struct llvm_disassembler *disassembler, struct bytes code,
                        code_address address, struct instruction_text *text);
