// Which statement a loop came from. This rests on one fact: a `for` or `while` comes before all
// other tests that leave it.
#pragma once

#include "code/loops.h"

struct loop_survey {
    const struct flow_graph *flow;
    struct image *image;
    struct source_files *files; // may be NULL
    const struct loop_forest *forest;
};

// Sets the loop's statement and place, after its parent's.
void find_loop_statement(const struct loop_survey *survey, struct loop *loop);

// Whether an inner loop is only a short way round its parent. Compilers make one where they know
// that on some path a test will go the same way again.
bool is_shortcut(const struct loop_survey *survey, const struct loop *loop);
