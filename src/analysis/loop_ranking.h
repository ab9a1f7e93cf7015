// The loops of many functions, with their costs.
#pragma once

#include "analysis/function.h"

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
    struct loop_path path;
    uint32_t hottest_location; // or NO_ID
    uint32_t compilations;     // how many have this loop; the figures are their sums

    struct cost own;                // in the first series, outside its inner loops
    struct cost *costs;             // in each series, with its inner loops
    struct cost total;              // what ranks it: the first of those, perhaps with callees
    struct access_summary accesses; // outside its inner loops
    struct trips trips;

    // Its place among the loops that are ranked, which need not be all of its function's.
    struct ranked_loop *parent, *first_child, *next_sibling;
    uint32_t depth;
    struct ranked_loop *counts_as; // itself, the same loop of another compilation, or NULL
};

struct loop_ranking {
    struct analyser analyser;
    VECTOR(struct function_loops) functions;
    // The costliest outermost loop first, each followed in the same way by those inside it.
    VECTOR(struct ranked_loop *) order;
};

// Fills an empty list with the functions whose loops may have this share of the selection.
void functions_with_hot_loops(const struct selection *selection, bool with_callees,
                              double least_share, id_list *functions);

// Studies the functions in parallel, and ranks all their loops without their callees.
void loop_ranking_init(struct loop_ranking *ranking, const struct selection *selection,
                       const id_list *functions);
void loop_ranking_deinit(struct loop_ranking *ranking);

// Keeps only the loops that count as themselves, and ranks them anew.
void loop_ranking_update(struct loop_ranking *ranking);

// Each of these ranks the loops anew. Those that are wanted must come in this order.

// Leaves out the cycles that were not repeated. What they hold passes to the loop around them.
void loop_ranking_drop_unrepeated(struct loop_ranking *ranking);

// Makes one of a loop that was compiled several times under one name, in one process or in many.
void loop_ranking_merge_compilations(struct loop_ranking *ranking);

void loop_ranking_add_callees(struct loop_ranking *ranking);
