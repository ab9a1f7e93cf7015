// What samples and recorded branches tell of the ways round a function's loops.
#pragma once

#include "code/loop_body.h"

struct study;

struct loop_path {
    // Outside inner loops, the blocks that ran; all of them where too few samples fell there.
    struct loop_body body;
    bool is_around_vector; // an inner loop that ran does vector work
    // It is a cycle in the code, but control only passes through: a retry that is never needed.
    bool is_not_repeated;
};

// One for each of the study's loops. Free it.
struct loop_path *study_loop_paths(const struct study *study);
