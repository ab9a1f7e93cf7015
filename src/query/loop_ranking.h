// The loops of many functions, with their costs.
#pragma once

#include "query/study.h"

// What remains of the study of one function.
struct function_loops {
    uint32_t function;
    code_address entry;
    struct cost cost;
    struct image_problem problem; // why it has no code, and so no loops
    struct loop_forest forest;
    struct ranked_loop *loops; // as in the forest
    struct cost *costs;
    membership_list members; // of its loops
};

struct ranked_loop {
    const struct function_loops *owner;
    const struct loop *loop;
    code_address header;
    uint32_t hottest_location;      // or NO_ID
    struct cost own;                // in the first series, outside its inner loops
    const struct cost *costs;       // in each series, with its inner loops
    struct cost total;              // in the first series, with those and with what they call
    struct access_summary accesses; // outside its inner loops
    struct trips trips;
};

struct loop_ranking {
    struct study_desk desk;
    VECTOR(struct function_loops) functions;
    // The outermost loop with the greatest total first, each followed in the same way by those
    // inside it.
    VECTOR(const struct ranked_loop *) order;
};

// Studies the functions in parallel.
void loop_ranking_init(struct loop_ranking *ranking, const struct selection *selection,
                       const id_list *functions);
void loop_ranking_deinit(struct loop_ranking *ranking);
