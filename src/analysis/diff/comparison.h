// The absolute cost of each function, loop or line in some old runs and some new ones.
#pragma once

#include "analysis/diff/loop_matching.h"
#include "analysis/diff/significance.h"

enum comparison_unit {
    COMPARE_FUNCTIONS,
    COMPARE_LOOPS,
    COMPARE_LINES
};

struct compared {
    struct compared_key {
        struct matched_line line; // for a loop without one, its index among the function's loops
        uint32_t counterpart;
        uint32_t rank; // as in struct matched_loop; for a loop without a line, its depth
    } key;
    uint32_t depth; // of a loop: the least that any copy has in any run
    struct source_position old_position, new_position; // zeroed on a side where it was not seen
    const char *loop_number; // of a loop without a line, as listings have it
    struct difference difference;
    double error;
    bool is_significant;
};

struct comparison {
    enum comparison_unit unit;
    MAP(struct compared) rows; // the greatest change first, and then no longer to be looked up
    struct arena arena;
    struct compared total;
    size_t chosen_count; // of the functions that it is limited to; zero if it takes all
};

// `wanted` says for each counterpart whether to compare it; NULL takes all.
void comparison_init(struct comparison *comparison, struct counterparts *counterparts,
                     enum comparison_unit unit, const bool *wanted);
void comparison_deinit(struct comparison *comparison);
