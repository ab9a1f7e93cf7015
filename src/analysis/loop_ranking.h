// The loops of many functions, with their costs.
#pragma once

#include "analysis/loop_report.h"

// What is kept of the analysis of one function.
struct function_loops {
    uint32_t function;
    code_address entry;
    struct cost cost;
    struct image_problem problem; // why it has no code, and so no loops
    struct jit_quirks quirks;
    struct loop_forest forest;
    struct loop_reports reports;
    struct ranked_loop *loops; // as in the forest
    membership_list members;   // of its loops
};

struct ranked_loop {
    const struct function_loops *owner;
    struct loop_report *report;
    struct cost total; // what ranks it: its cost in the first series, perhaps with callees

    // Its links among the loops that are ranked, which need not be all of its function's.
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

// Analyses the functions in parallel, and ranks all their loops without their callees.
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
