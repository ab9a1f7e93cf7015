// Comparing locations in the source, across inlining, to find the first of a loop's tests.
#pragma once

#include "code/flow/flow.h"
#include "code/image/debug_info.h"

enum {
    MAX_COMPARED_LATCHES = 16, // more come from a switch
    // So many instructions may have a line that does not fit; optimisers are careless with them.
    MAX_STRAY_INSTRUCTIONS = 1,
};

// The depth of the innermost function that holds both.
uint32_t shared_inlining_depth(struct debug_location a, struct debug_location b);

// By line, in the innermost function that holds both. The unknown comes last, and a system
// header after any other file.
//
//     a   helper.h:90, inlined at main.c:12      comes first, since 12 is before 15
//     b   main.c:15
int compare_debug_locations(struct debug_location a, struct debug_location b);

// An instruction that decides whether a loop goes on. Its line is zero if unknown.
struct loop_test {
    code_address address;
    struct debug_location location;
};

// The test that ends a block. A branch that was merged from several has no line, but the
// comparison before it often has.
struct loop_test test_at_end(const struct flow_graph *graph, struct image *image, uint32_t id);

enum flow flow_at_end(const struct flow_graph *graph, uint32_t block);

// The earliest of some tests, and the depth of the innermost function that holds them all.
struct earliest_test {
    struct loop_test test;
    uint32_t depth;
};

void consider_test(struct earliest_test *earliest, struct loop_test test);
