// Which instruction set some code is in, in ELF's terms.
#pragma once

#include "base/common.h"

#include <elf.h>

// FreeBSD's header lacks these.
#ifndef EM_QDSP6
#define EM_QDSP6 164
#endif
#ifndef EM_BPF
#define EM_BPF 247
#endif
#ifndef EM_LOONGARCH
#define EM_LOONGARCH 258
#endif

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
