// Traces each address back to the pointer that it was computed from. No variable describes %rdx
// here, but it is `b` plus a multiple of 8:
//
//         lea (%rsi,%rcx,8),%rdx     # b is in %rsi
//     1:  mulsd (%rdx),%xmm0
//         add %r8,%rdx
#pragma once

#include "code/variables/holdings.h"

// For each instruction, what its memory operand touches or NULL. The caller frees the array.
// Unless `is_wanted` is NULL, the instructions that it leaves out may get none.
const struct expression **find_accessed_data(const struct holdings *holdings,
                                             struct globals *globals, const bool *is_wanted);
