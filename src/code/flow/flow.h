// One function's instructions, and the ways in which control passes between them.
//
// A function can lie in several parts: compilers move unlikely code to "name.cold". Instructions
// cover every byte of every part, in order of address; what is no code is FLOW_INVALID. A jump
// into the middle of an instruction (past a lock prefix) counts as one to that instruction.
#pragma once

#include "code/image/image.h"
#include "isa/decoder.h"

struct flow_part {
    struct symbol symbol;
    uint32_t first_instruction, instruction_count;
};

// What is known of an instruction from its surroundings.
struct flow_step {
    uint32_t block;
    uint32_t target;    // the instruction that it branches to; NO_ID if none or in another function
    uint32_t table;     // the jump table that it goes through, or NO_ID
    bool never_returns; // of a call
};

// Instructions that run one after another. Only the last can branch; calls end no block.
struct flow_block {
    uint32_t first_instruction, instruction_count;
    uint32_t first_edge, edge_count;
    bool is_reachable; // from the entry: padding, data and exception handlers are not
};

enum edge_kind {
    EDGE_FALL_THROUGH,
    EDGE_BRANCH,
    EDGE_OBSERVED, // known only from the hints
};

// Between blocks. Ways through a jump table are not edges, since an interpreter has hundreds of
// jumps through one table with hundreds of cases.
struct flow_edge {
    uint32_t from, to;
    enum edge_kind kind;
};

struct jump_table {
    code_address address;
    // In `cases`, in the table's order, so the same instruction can come several times.
    uint32_t first_case, case_count;
};

// A zeroed graph is empty.
struct flow_graph {
    VECTOR(struct flow_part) parts; // in order of address
    uint32_t main_part;             // the one that is entered, at its first instruction
    VECTOR(struct instruction) instructions;
    struct flow_step *steps; // one for each instruction
    VECTOR(struct flow_block) blocks;
    VECTOR(struct flow_edge) edges; // in order of `from`
    VECTOR(struct jump_table) tables;
    VECTOR(uint32_t) cases; // instructions
};

struct observed_branch {
    code_address from, to;
};

// What a recording adds to the code, in any order. Whatever lies outside the function is ignored.
struct flow_hints {
    const code_address *starts; // where instructions are known to begin: sampled addresses
    size_t start_count;
    const struct observed_branch *branches;
    size_t branch_count;
};

// Reads functions of one loaded image, for one thread at a time. It remembers what it has learnt
// about callees, so keep it for the next function.
struct flow_reader;

MUST_CHECK struct error *flow_reader_create(struct image *image, struct flow_reader **reader);
void flow_reader_destroy(struct flow_reader *reader);

// Compilers and browsers have no function of a tenth of this. A wrong symbol size must not fill the
// memory, and a listing takes 250 bytes for each instruction.
enum {
    MAX_FUNCTION_MIB = 4
};

// `function` may be any part; the graph is that of the whole. It is empty where the image has no
// bytes. `hints` may be NULL. Gives false, and an empty graph, if the parts together are too large.
bool flow_read(struct flow_reader *reader, struct symbol function, const struct flow_hints *hints,
               struct flow_graph *graph);

// For code that is known only as text. The instructions ascend, and the first is the entry.
void flow_from_instructions(const struct instruction *instructions, size_t count,
                            const struct flow_hints *hints, struct flow_graph *graph);

void flow_graph_deinit(struct flow_graph *graph);
#define SCOPED_FLOW_GRAPH SCOPED(flow_graph_deinit)

// The instruction that holds `address`, or NO_ID.
uint32_t flow_instruction_at(const struct flow_graph *graph, code_address address);

// What to give decoder_print. No more than these, or data would be read as an instruction again.
static inline struct bytes instruction_bytes(struct image *image,
                                             const struct instruction *instruction)
{
    return bytes_slice(image_bytes(image, instruction->address), 0, instruction->length);
}

static inline uint32_t flow_block_last(const struct flow_block *block)
{
    return block->first_instruction + block->instruction_count - 1;
}

// Of a graph that is not empty.
static inline uint32_t flow_entry_block(const struct flow_graph *graph)
{
    return graph->steps[graph->parts.items[graph->main_part].first_instruction].block;
}
