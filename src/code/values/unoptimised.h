// Tells code that was compiled without optimisation by its instructions.
#pragma once

#include "code/values/value_graph.h"

struct stack_use {
    double share;              // of the instructions, which read or write variables on the stack
    bool carries_registers;    // round a loop, as only an optimiser makes it
    bool could_be_unoptimised; // nothing in it needs an optimiser
    bool is_unoptimised;       // and it does what no optimiser would
};

struct stack_use stack_use_of(const struct value_graph *graph);
