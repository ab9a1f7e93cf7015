// All that is known of one loop. The table of loops, a listing's loop titles, diff, the browser and
// the web page all draw this report, and work out nothing of their own.
//
// To add a fact: give it a member, fill that in loop_reports_init, and say in loop_report_merge how
// the values of two compilations combine.
#pragma once

#include "analysis/function.h"

enum loop_work {
    WORK_SCALAR,
    WORK_SCALAR_AROUND_VECTOR, // an inner loop that ran does vector work
    WORK_MOSTLY_SCALAR,
    WORK_VECTOR
};

enum loop_shape {
    SHAPE_ORDINARY,
    SHAPE_IRREDUCIBLE,
    SHAPE_NOT_REPEATED // a cycle that control only passes through, like a retry that is not needed
};

struct loop_report {
    const struct loop *loop;
    code_address header;
    struct source_position position; // of its statement; zeroed if the line is not known
    // If that is in a system header, the user's own line that led there; else zeroed.
    struct source_position called_from;

    // The code that ran, outside inner loops.
    struct loop_body body;
    enum loop_work work;
    uint16_t vector_bits; // see loop_body_vector_bits
    enum loop_shape shape;

    struct cost *costs;         // in each column of the analysis, with inner loops
    struct cost *own_costs;     // the same without them
    double ratios[MOST_RATIOS]; // the values of the analyser's ratios, or NAN
    uint32_t hottest_location;  // or NO_ID

    struct access_summary accesses; // outside inner loops
    struct trips trips;             // zeroed without recorded branches
    double ns_per_iteration;        // with inner loops; NAN if unknown
    uint32_t compilations;          // how many were merged into this report
};

// A report for each loop of a function, in the order of its forest, into which they point.
struct loop_reports {
    struct loop_report *items;
    size_t count;
    struct cost *costs, *own_costs; // which the reports point into
};

void loop_reports_init(struct loop_reports *reports, const struct function_analysis *analysis);
void loop_reports_deinit(struct loop_reports *reports);

// Sums the costs again, after analysis_keep_only.
void loop_reports_sum_costs(struct loop_reports *reports, const struct function_analysis *analysis);

// A recursive function's loop can be on a stack many times. This counts such a sample once. It
// traverses all stacks, so it is not part of loop_reports_init.
void loop_reports_count_recursion_once(struct loop_reports *reports,
                                       const struct function_analysis *analysis);

// Adds the figures of the same loop in another compilation. The analyser must have no totals.
void loop_report_merge(struct loop_report *sum, const struct loop_report *more,
                       const struct analyser *analyser);

// Takes an inner loop's own figures as the outer loop's, when the inner one is not to be shown.
void loop_report_absorb(struct loop_report *outer, const struct loop_report *inner,
                        const struct analyser *analyser);
