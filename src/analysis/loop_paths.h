// What samples and recorded branches tell of the paths through a function's loops.
#pragma once

#include "analysis/function.h"

struct loop_path {
    // Outside inner loops, the blocks that ran; all of them where too few samples fell there.
    struct loop_body body;
    bool is_around_vector; // an inner loop that ran does vector work
    // It is a cycle in the code, but control only passes through: a retry that is never needed.
    bool is_not_repeated;
};

// One for each loop, given their costs without and with their inner loops. Free it.
struct loop_path *find_loop_paths(const struct function_analysis *analysis, const struct cost *own,
                                  const struct cost *nested);
