// The names of functions and vtables in LLVM's profiles, which elsewhere stand as hashes.
#pragma once

#include "base/buffer.h"
#include "format/llvm/record.h"

// The lower half of the name's MD5.
uint64_t llvm_name_hash(struct bytes name);

typedef void llvm_name_visitor(void *context, struct bytes name);

// Reads a section of names: blocks, each perhaps compressed, of names that a byte of 1 parts.
MUST_CHECK struct error *llvm_read_names(struct bytes section, llvm_name_visitor *visit,
                                         void *context);

// Appends such a section; nothing where there are no names.
void llvm_write_names(struct buffer *section, const string_list *names);
