// What the files that read a function's flow share.
#pragma once

#include "base/map.h"
#include "code/flow/flow.h"

struct flow_reader {
    struct image *image;
    struct architecture architecture;
    struct decoder *decoder;
    MAP(struct callee) callees;
};

// The instructions of one part, from a sweep through its bytes.
struct sweep {
    struct symbol symbol;
    VECTOR(struct instruction) instructions;
};

struct addresses {
    code_address *items;
    size_t count, capacity;
};

static inline bool symbol_covers(const struct symbol *symbol, code_address address)
{
    return address - symbol->start < symbol->size;
}

static inline bool is_branch(const struct instruction *instruction)
{
    return instruction->flow == FLOW_JUMP || instruction->flow == FLOW_CONDITIONAL;
}

static inline bool is_direct_branch(const struct instruction *instruction)
{
    return is_branch(instruction) && instruction->has_target;
}

// flow.c. A graph is made in this order: parts and instructions, steps, tables, blocks.

void flow_create_steps(struct flow_graph *graph);
void flow_create_blocks(struct flow_graph *graph, const struct flow_hints *hints);

// Whether the next instruction can run after this one.
bool flow_falls_through(const struct flow_graph *graph, uint32_t instruction);

// parts.c

// Decodes `sweep->symbol` anew. No instruction reaches across one of `starts`, which ascend.
void sweep_decode(struct flow_reader *reader, const struct addresses *starts, struct sweep *sweep);

// How many bytes there are to decode. A symbol may claim more than its file has.
uint64_t sweep_size(const struct flow_reader *reader, struct symbol symbol);

// Whether `address`, inside `instruction`, only leaves out prefixes.
bool skips_prefixes(const struct flow_reader *reader, const struct instruction *instruction,
                    code_address address);

// Whether `part` is the cold part of another function.
bool find_parent(struct flow_reader *reader, const struct sweep *part, struct symbol *parent);

// Whether `address`, to which `main` jumps directly or as a case of a table, lies in a cold part of
// it.
bool find_cold_part(struct flow_reader *reader, const struct symbol *main, code_address address,
                    bool is_case, struct symbol *part);

// no_return.c

struct callee {
    code_address key;
    bool is_named_so, is_examined, has_no_way_out;
};

// Sets `never_returns` in the steps. `is_target` tells the instructions that are jumped to.
void mark_calls_that_never_return(struct flow_reader *reader, struct flow_graph *graph,
                                  const bool *is_target);

// walk.c

// Jump targets which show that the function was decoded wrongly, or only in part.
struct unexpected_targets {
    struct addresses starts;  // targets inside what was taken for an instruction
    struct addresses outside; // cases of jump tables in none of the parts
};

// Follows control from the entry, and adds what only that tells: jump tables, addresses that two
// instructions form, and calls that never return.
void flow_walk(struct flow_reader *reader, struct flow_graph *graph,
               struct unexpected_targets *unexpected);
