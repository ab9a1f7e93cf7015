// The values that a function computes, in static single assignment form: each is made at one place,
// from earlier ones. Its variables are the registers and the stack slots.
//
//     1:  mov (%rsi),%rax      p = phi(entry, q)     x = load p
//         add $8,%rsi          q = p + 8
//         jmp 1b
//
// Each value is also a linear form of others, as far as additions and constant factors go. Forms
// assume that nothing overflows. A value whose form is just itself is an *atom*.
#pragma once

#include "code/flow/loops.h"
#include "code/values/linear.h"
#include "isa/operands.h"

enum value_kind {
    VALUE_GIVEN, // there on entry
    VALUE_CONSTANT,
    VALUE_PHI,     // what a variable holds where paths meet
    VALUE_ADDRESS, // inputs[0] + inputs[1] * scale + constant
    VALUE_LOAD,    // from the address inputs[0]
    VALUE_RELOAD,  // of inputs[0], from a stack slot
    VALUE_RESULT,  // of an operation
    VALUE_RETURNED // by a call
};

// The values with fixed ids.
enum {
    NO_VALUE,        // whatever a call left behind; unequal even to itself
    VALUE_OF_ZERO,   // a missing base or index
    VALUE_OF_BIAS,   // what the loader added to the image's addresses
    VALUE_OF_THREAD, // the base of thread-local storage
    FIXED_VALUES,
    MOST_INPUTS = 4
};

struct value {
    struct linear form;
    int64_t constant;
    enum value_kind kind;
    enum operation operation;
    uint32_t block, instruction; // that make it, or NO_ID; a phi has only a block
    uint32_t inputs[MOST_INPUTS];
    uint32_t first_merged, merged_count; // of a phi, in `merged`
    uint16_t variable;                   // of a phi; those from REGISTER_COUNT on are slots
    uint8_t input_count, scale;
    uint8_t size, source_size;
    bool is_exact; // see struct operands; the inputs are then the sources
};

// One way into a phi.
struct merged_value {
    uint32_t from, value; // a node of flow_digraph_init, or NO_ID for the function's entry
};

// Each is NO_VALUE where the instruction has none.
struct instruction_values {
    uint32_t address, loaded, stored, result;
    uint32_t condition;                     // the flags that it reads
    uint32_t before[GENERAL_REGISTERS + 1]; // in the general registers
    bool uses_slot;
};

struct value_graph {
    const struct flow_graph *flow;
    const struct loop_forest *forest;
    struct digraph digraph;
    VECTOR(struct value) values; // each after its inputs, apart from what a loop's phi merges
    VECTOR(struct merged_value) merged;
    struct operands *operands;               // for each instruction
    struct instruction_values *instructions; // the same
};

// Borrows the graph and its loops. The image's architecture must have operands, and the graph must
// have been read from its bytes.
void value_graph_init(struct value_graph *graph, struct image *image, const struct flow_graph *flow,
                      const struct loop_forest *forest);
void value_graph_deinit(struct value_graph *graph);
#define SCOPED_VALUE_GRAPH SCOPED(value_graph_deinit)

static inline const struct value *value_at(const struct value_graph *graph, uint32_t id)
{
    return &graph->values.items[id];
}

static inline bool value_is_atom(const struct value_graph *graph, uint32_t id)
{
    return linear_factor(&value_at(graph, id)->form, id);
}

// Whether a loop, or one inside it, makes the value. With NO_ID for the loop, whether the function
// does.
static inline bool value_is_made_in(const struct value_graph *graph, uint32_t id, uint32_t loop)
{
    uint32_t block = value_at(graph, id)->block;
    return block != NO_ID &&
           (loop == NO_ID || loop_contains(graph->forest, loop, graph->forest->innermost[block]));
}

#define each_merged(way, graph, phi)                                                               \
    for (const struct merged_value *(way) =                                                        \
             (phi)->merged_count ? (graph)->merged.items + (phi)->first_merged : NULL;             \
         (way) && (way) < (graph)->merged.items + (phi)->first_merged + (phi)->merged_count;       \
         (way)++)
