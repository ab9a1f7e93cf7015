// LLVM instrumentation profiles, read and summed: what `pgo show` shows and `pgo merge` writes.
#pragma once

#include "pgo/sum.h"

// A zeroed one is empty. It is the same for any number of workers and any order of the inputs.
struct merged {
    struct llvm_contents contents; // with no version yet; the functions ascend by their keys
    struct notes notes;

    struct pgo_sum sum;
    struct llvm_site *sites;
    struct llvm_value *values;
};

// Refuses inputs that were not instrumented alike. Deinitialise `merged` even after an error.
MUST_CHECK struct error *merged_read(struct merged *merged, struct pgo_inputs *inputs,
                                     unsigned jobs);
void merged_deinit(struct merged *merged);

// A function's indirect calls, of which it has `site_counts[LLVM_CALL_TARGETS]`.
static inline const struct llvm_site *merged_calls(const struct merged *merged,
                                                   const struct llvm_function *function)
{
    return &merged->sites[function->first_site];
}
