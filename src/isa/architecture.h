// Which instruction set some code is in, in ELF's terms.
#pragma once

#include "base/common.h"

struct architecture {
    uint16_t machine; // an EM_ value; EM_NONE when unknown
    bool is_64_bit;
    bool is_big_endian;
};

// From a name as `uname -m` prints it.
struct architecture architecture_from_name(const char *name);

// Such as "x86_64", for messages.
const char *architecture_name(struct architecture architecture);

// The first part of LLVM's target triple; NULL where we do not ask LLVM.
const char *architecture_llvm_name(struct architecture architecture);
