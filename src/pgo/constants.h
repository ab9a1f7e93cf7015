// Which calls in a function have constants for their second and third arguments.
//
// A constant counts only if it reaches the call on every path, perhaps from before a loop.
#pragma once

#include "code/flow/flow.h"

struct constant_call {
    code_address address;
    uint64_t second, third;
};

typedef VECTOR(struct constant_call) constant_calls;

// Whether we know the registers in which this architecture passes them.
bool knows_argument_registers(struct architecture architecture);

void find_constant_calls(struct image *image, struct decoder *decoder,
                         const struct flow_graph *graph, constant_calls *calls);
