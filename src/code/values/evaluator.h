// Works out values from the registers of one moment, forwards through exact operations and
// backwards through linear forms. Here `p` is lost, but it is `%rsi - 8`:
//
//         add (%rsi),%rax
//         add $8,%rsi
//     ->  cmp %rsi,%rdx
//
// All answers are for the iteration that was running. With no moment, only constants are known.
#pragma once

#include "code/values/evolution.h"

struct moment {
    uint32_t instruction; // that was to run next
    uint32_t known;       // a register_bit for each of `registers` that is
    const uint64_t *registers;
    uint64_t bias; // run-time addresses less code addresses
};

struct evaluator {
    const struct value_graph *graph;
    struct moment moment;
    uint32_t generation; // of the answers that hold for this moment
    struct answer {
        int64_t number;
        uint32_t generation;
        bool is_known;
    } * answers;
};

void evaluator_init(struct evaluator *evaluator, const struct value_graph *graph);
void evaluator_deinit(struct evaluator *evaluator);

// NULL for no moment.
void evaluator_move_to(struct evaluator *evaluator, const struct moment *moment);

// These give false if the registers do not tell. Narrow values are extended by their sign.
bool evaluate(struct evaluator *evaluator, uint32_t value, int64_t *number);
bool evaluate_form(struct evaluator *evaluator, const struct linear *form, int64_t *number);

// Of a value that is invariant or affine in a loop: what an iteration adds to it, and what it was
// in the first.
bool evaluate_step(struct evaluator *evaluator, const struct loop_values *loop, uint32_t value,
                   int64_t *step);
bool evaluate_initial(struct evaluator *evaluator, const struct loop_values *loop, uint32_t value,
                      int64_t *initial);
