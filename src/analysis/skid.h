// An imprecise event interrupts once a slow instruction is done, and so points at the next one.
#pragma once

#include "analysis/function.h"

// "load", "division" or "atomic", if the instruction before this one is likely to have caused its
// samples of `event`; else NULL. `all_samples` are those of the code that is being looked at.
const char *analysis_skid_cause(const struct function_analysis *analysis, const struct event *event,
                                uint32_t instruction, uint64_t all_samples);
