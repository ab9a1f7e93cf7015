// An imprecise event interrupts once a slow instruction is done, and so points at the next one.
#pragma once

#include "analysis/function.h"

// "load", "division" or "atomic", if the instruction before this one is likely to have caused its
// samples; else NULL. Here it is "load":
//
//      1%   mov (%rdi),%rax
//     60%   add %rax,%rdx
const char *analysis_skid_cause(const struct function_analysis *analysis, uint32_t instruction);
