// How far a pass through a loop has got, from its induction variables and the tests that end it.
#pragma once

#include "code/values/evaluator.h"

struct loop_counter {
    const struct loop_values *loop;
    VECTOR(struct exit_test {
        uint32_t difference; // of what it compares; it is affine
        bool continues_if_equal;
    }) tests;
    id_list induction_variables;
    bool has_other_exits; // than one such test
    bool has_uncounted_exit;
    bool is_tested_first; // so the test runs once more than the body
};

// Each is negative where the registers do not tell.
struct pass_position {
    int64_t done, left; // iterations before and after the present one
};

void loop_counter_init(struct loop_counter *counter, const struct loop_values *loop);
void loop_counter_deinit(struct loop_counter *counter);

// `left` holds unless the pass ends early.
struct pass_position loop_counter_position(const struct loop_counter *counter,
                                           struct evaluator *evaluator);

// Whether the code alone fixes the length of a pass. Leaves the evaluator at no moment.
bool loop_counter_is_constant(const struct loop_counter *counter, struct evaluator *evaluator);

// Whether a block is passed on every way round a loop.
bool runs_every_iteration(const struct digraph *digraph, const struct loop_forest *forest,
                          uint32_t loop, uint32_t block);
