// What recorded branches say of one function: how often each instruction ran, where each branch
// went, and how often each loop went round.
#pragma once

#include "code/flow/loops.h"
#include "query/branches.h"

struct execution {
    uint64_t count;
    struct branch_tally taken;       // where it is a branch
    uint32_t first_edge, edge_count; // its targets, the commonest first
};

struct trips {
    uint64_t entries, iterations;
    // False if they come from samples, or if the source's loop may have had one iteration more or
    // fewer for each entry.
    bool is_exact;
    bool is_known; // else the function has no counts, and these are zero
};

// Zeroed where the selection has no branches, or none that hold for the function.
struct executions {
    struct branch_choice choice;
    struct execution *instructions;
    struct trips *loops;
    edge_list edges;
};

typedef VECTOR(struct observed_branch) observed_list;

// For flow hints: the indirect jumps that were seen in a function of an image.
void observe_indirect_jumps(const struct branch_choice *choice, uint32_t image,
                            struct symbol function, observed_list *jumps);

void executions_init(struct executions *executions, const struct branch_choice *choice,
                     uint32_t image, const struct flow_graph *graph,
                     const struct loop_forest *forest);
void executions_deinit(struct executions *executions);

// NAN if the loop was never entered.
double trips_per_entry(struct trips trips);
