// Cost that a spot leads to in libraries and in the kernel, for the detectors that explain it.
#pragma once

#include "analysis/why/findings/finding.h"

// All that some instructions led to, and the one that led to the most of it.
struct outside_sum {
    uint64_t samples, of_kind[OUTSIDE_KINDS], in_user_mode;
    struct outside_key worst;
    uint64_t worst_samples;
};

// Counts `samples` of the cost.
void outside_sum_add(struct outside_sum *sum, const struct outside_cost *cost, uint64_t samples);

// NULL if it is NO_ID or unnamed.
const char *function_text(const struct evidence *evidence, uint32_t function);

// By the name that the call uses: `strlen`, and not the `__strlen_avx2` that it reaches.
const char *callee_name(const struct evidence *evidence, struct outside_key call);
