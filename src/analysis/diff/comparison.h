// The absolute cost of each function, loop or line in some old runs and some new ones.
#pragma once

#include "analysis/diff/loop_matching.h"
#include "analysis/diff/significance.h"

// In the order of the choices of --by.
enum comparison_unit {
    COMPARE_FUNCTIONS,
    COMPARE_LOOPS,
    COMPARE_LINES,
    COMPARE_INLINED, // the innermost functions
    COMPARE_OBJECTS
};

struct compared {
    struct compared_key {
        struct matched_line line; // for a loop without one, its index among the function's loops
        uint32_t counterpart;     // for an object, any one of its own
        uint32_t rank;            // as in struct matched_loop; for a loop without a line, its depth
    } key;
    uint32_t depth; // of a loop: the least that any copy has in any run
    struct source_position old_position, new_position; // zeroed on a side where it was not seen
    const char *loop_number; // of a loop without a line, as listings have it
    struct difference difference;
    double error;
    bool is_significant;
};

struct comparison_request {
    enum comparison_unit unit;
    bool with_callees;
    struct design design;
};

struct comparison {
    struct comparison_request request;
    MAP(struct compared) rows; // the greatest change first, and then no longer to be looked up
    struct arena arena;
    struct compared total;
    struct cost *run_costs;   // what the total is the mean of
    struct cost *whole_costs; // of each run, whatever code was chosen
};

// Compares the builds' chosen code, or all of it.
void comparison_init(struct comparison *comparison, struct counterparts *counterparts,
                     struct comparison_request request);
void comparison_deinit(struct comparison *comparison);

// Judges some other figure of which each run has one, such as its elapsed time.
struct compared compare_totals(const struct cost *costs, const struct design *design);
