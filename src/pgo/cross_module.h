// Calls from one module into another, such as a shared object.
//
// The caller's raw profile has the address, and only the callee's says what lay there. Nothing
// tells which profiles came from one process, but a randomised address nearly does. So a target
// is named where exactly one function, of exactly one other module, had its address.
//
//     app.profraw       main called 0x7f3a1c001130 900 times
//     libz.profraw      inflate lay at 0x7f3a1c001130           so main called inflate
#pragma once

#include "pgo/sum.h"

// Moves all of the sum's cross-module calls to its values, as known targets or as unknown ones.
MUST_CHECK struct error *resolve_cross_module_calls(struct pgo_sum *sum,
                                                    const struct pgo_inputs *inputs, unsigned jobs,
                                                    struct notes *notes);
