// The loops of one function, nested.
//
// A loop is a header with all the blocks that it dominates and that lead back to it. A cycle that
// can be entered at several blocks has no such header, and is a loop marked irreducible.
//
// Where lines are known, the nesting follows the source: two loops that were compiled to one header
// are told apart, and an inner cycle that is only a short way round its parent is no loop.
#pragma once

#include "base/buffer.h"
#include "code/flow/digraph.h"
#include "code/flow/loop_body.h"
#include "code/image/debug_info.h"
#include "code/source/source_file.h"

// Some of `members`.
struct loop_span {
    uint32_t first, count;
};

struct loop {
    // A block. Where two source loops were compiled to one header, both have it.
    uint32_t header;
    uint32_t parent;      // NO_ID for an outermost loop
    uint32_t depth;       // 1 for an outermost loop
    uint32_t ordinal;     // among the loops of its parent, from 1
    uint32_t inner_count; // the loops inside it at any depth, which directly follow it
    bool is_irreducible;
    bool is_dispatch; // it goes round through a jump table, and its header is one of those jumps

    struct loop_span blocks;  // first its own in order of address, then those of inner loops
    struct loop_span latches; // blocks with a back edge: they end by going to the header
    struct loop_span exits;   // its own blocks that end in a test which can leave it

    struct loop_body own;   // outside inner loops
    struct loop_body total; // with them

    code_address statement; // an instruction that belongs to the loop statement
    // That statement's line, and the function, perhaps inlined, in which it is written. The
    // instruction itself may be deeper, in a function that the condition calls.
    struct debug_location location;
};

// The back edge of a cycle that is only a short way round a loop. Zeroed for a block without one.
struct shortcut {
    enum shortcut_kind {
        SHORTCUT_NONE,
        SHORTCUT_WITH_TEST,   // it has a copy of the loop statement's test
        SHORTCUT_WITHOUT_TEST // the compiler knew the outcome
    } kind;
    uint32_t target; // a block
};

// A zeroed forest is empty.
struct loop_forest {
    VECTOR(struct loop) loops;  // each before those inside it, and otherwise by header address
    VECTOR(uint32_t) members;   // blocks
    uint32_t *innermost;        // for each node of flow_digraph_init its loop, or NO_ID
    struct shortcut *shortcuts; // for each block
};

// `image` is asked for lines. If it is NULL, locations are zero and source loops that share a
// header are one. `files` may be NULL too; with them, a loop whose statement makes no code, such as
// `for (;;)`, still gets its line.
void loops_find(const struct flow_graph *graph, struct image *image, struct source_files *files,
                struct loop_forest *forest);

// The graph in which they are found: the blocks, and after them a node for each jump table.
void flow_digraph_init(struct digraph *graph, const struct flow_graph *flow, uint32_t entry);

void loop_forest_deinit(struct loop_forest *forest);
#define SCOPED_LOOP_FOREST SCOPED(loop_forest_deinit)

// Such as "2.1" for the first loop within a function's second.
void add_loop_number(struct buffer *text, const struct loop_forest *forest, uint32_t loop);

// The innermost loop, or NO_ID.
static inline uint32_t loop_of_instruction(const struct loop_forest *forest,
                                           const struct flow_graph *graph, uint32_t instruction)
{
    return forest->innermost[graph->steps[instruction].block];
}

// Whether `inner`, which may be NO_ID, is `outer` or lies inside it.
static inline bool loop_contains(const struct loop_forest *forest, uint32_t outer, uint32_t inner)
{
    return inner != NO_ID && inner - outer <= forest->loops.items[outer].inner_count;
}

static inline code_address loop_header_address(const struct flow_graph *graph,
                                               const struct loop *loop)
{
    return graph->instructions.items[graph->blocks.items[loop->header].first_instruction].address;
}
