// What samples and recorded branches tell of the ways round a function's loops.
#pragma once

#include "code/flow/loop_body.h"

struct function_analysis;

struct loop_path {
    // Outside inner loops, the blocks that ran; all of them where too few samples fell there.
    struct loop_body body;
    bool is_around_vector; // an inner loop that ran does vector work
    // It is a cycle in the code, but control only passes through: a retry that is never needed.
    bool is_not_repeated;
};

// One for each of the study's loops. Free it.
struct loop_path *analysis_loop_paths(const struct function_analysis *analysis);
