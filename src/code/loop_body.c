#include "code/loop_body.h"

enum {
    WIDEST_SCALAR_REGISTER = 128,
    MOST_INSTRUCTIONS_PER_MOVE = 6,
    MOST_INSTRUCTIONS_PER_VECTOR = 20
};

void loop_body_add(struct loop_body *body, const struct loop_body *more)
{
    if (more->packed_operations)
        body->narrowest_element = body->packed_operations
                                      ? MINIMUM(body->narrowest_element, more->narrowest_element)
                                      : more->narrowest_element;
    body->instructions += more->instructions;
    body->bytes += more->bytes;
    body->floats += more->floats;
    body->divisions += more->divisions;
    body->atomics += more->atomics;
    body->calls += more->calls;
    body->packed_operations += more->packed_operations;
    body->vector_moves += more->vector_moves;
    body->widest_operation = MAXIMUM(body->widest_operation, more->widest_operation);
    body->widest_move = MAXIMUM(body->widest_move, more->widest_move);
    body->widest_part = MAXIMUM(body->widest_part, more->widest_part);
    body->mixes_lanes |= more->mixes_lanes;
}

static void add_instruction(struct loop_body *body, const struct instruction *instruction)
{
    bool moves = instruction->vector_bits && (instruction->traits & TRAIT_ONLY_MOVES);
    bool operates = instruction->vector_bits && !moves;
    // A constant is loaded whole even where one element of it is used.
    bool loads_constant = instruction->has_reference && !(instruction->traits & TRAIT_STORE);
    bool accesses_vector = instruction->vector_bits && !loads_constant &&
                           (instruction->traits & (TRAIT_LOAD | TRAIT_STORE));
    loop_body_add(
        body, &(struct loop_body){
                  .instructions = 1,
                  .bytes = instruction->length,
                  .floats = !!(instruction->traits & TRAIT_FLOAT),
                  .divisions = !!(instruction->traits & TRAIT_DIVIDE),
                  .atomics = !!(instruction->traits & TRAIT_ATOMIC),
                  .calls = instruction->flow == FLOW_CALL,
                  .packed_operations = operates,
                  .vector_moves = moves && !loads_constant,
                  .widest_operation = operates ? instruction->vector_bits : 0,
                  .widest_move = moves && !loads_constant ? instruction->vector_bits : 0,
                  .narrowest_element = instruction->element_bits,
                  .widest_part = accesses_vector ? WIDEST_SCALAR_REGISTER : instruction->part_bits,
                  .mixes_lanes = instruction->traits & TRAIT_MIXES_LANES,
              });
}

void loop_body_add_block(struct loop_body *body, const struct flow_graph *graph, uint32_t block)
{
    const struct flow_block *own = &graph->blocks.items[block];
    for (uint32_t i = own->first_instruction; i <= flow_block_last(own); i++)
        add_instruction(body, &graph->instructions.items[i]);
}

// Compilers use packed instructions for scalars where those are cheaper. This handles one int, as
// nothing brings more than 32 bits into a register or takes more out:
//
//     movd   (%rsi,%rax),%xmm1
//     pminsd %xmm1,%xmm0
//     movd   %xmm0,(%rdi,%rax)
static bool fills_one_lane(const struct loop_body *body)
{
    return body->widest_operation <= WIDEST_SCALAR_REGISTER && !body->mixes_lanes &&
           body->widest_part && body->widest_part <= body->narrowest_element;
}

uint16_t loop_body_vector_bits(const struct loop_body *body)
{
    if (body->packed_operations && !fills_one_lane(body))
        return MAXIMUM(body->widest_operation, body->widest_move);
    // Scalar code too copies structs and spills registers whole. A loop that copies or fills
    // memory does little else.
    bool mainly_moves =
        (uint64_t)body->vector_moves * MOST_INSTRUCTIONS_PER_MOVE >= body->instructions;
    return mainly_moves ? body->widest_move : 0;
}

bool loop_body_is_mostly_scalar(const struct loop_body *body)
{
    uint64_t vectors = body->packed_operations + body->vector_moves;
    return vectors * MOST_INSTRUCTIONS_PER_VECTOR < body->instructions;
}
