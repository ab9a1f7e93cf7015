// Tells code that was compiled without optimisation by its instructions.
#pragma once

#include "code/values/value_graph.h"

// The share of a function's instructions that read or write its own variables on the stack, if it
// is plainly unoptimised; otherwise zero.
double unoptimised_stack_share(const struct value_graph *graph);
