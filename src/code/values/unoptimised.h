// Tells code that was compiled without optimisation by its instructions.
#pragma once

#include "code/values/value_graph.h"

struct stack_use {
    double share;           // of the instructions, which read or write variables on the stack
    bool is_heavy;          // that share is as high as in unoptimised code
    bool has_frame_pointer; // through which it reaches them
    bool shows_optimiser;   // it aligns a loop, or carries a register round one
    bool is_unoptimised;    // it shows none, and does what no optimiser would
};

struct stack_use stack_use_of(const struct value_graph *graph);
