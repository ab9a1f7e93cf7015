#include "code/flow/loop_body.h"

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

static void add_vector_work(struct loop_body *body, const struct instruction *instruction)
{
    // A constant is loaded whole even where one element of it is used.
    bool loads_constant = instruction->has_reference && !(instruction->traits & TRAIT_STORE);
    struct loop_body work = {0};
    if (!loads_constant && (instruction->traits & (TRAIT_LOAD | TRAIT_STORE)))
        work.widest_part = WIDEST_SCALAR_REGISTER;
    if (!(instruction->traits & TRAIT_ONLY_MOVES)) {
        work.packed_operations = 1;
        work.widest_operation = instruction->vector_bits;
        work.narrowest_element = instruction->element_bits;
    } else if (!loads_constant) {
        work.vector_moves = 1;
        work.widest_move = instruction->vector_bits;
    }
    loop_body_add(body, &work);
}

static void add_instruction(struct loop_body *body, const struct instruction *instruction)
{
    body->instructions++;
    body->bytes += instruction->length;
    body->floats += !!(instruction->traits & TRAIT_FLOAT);
    body->divisions += !!(instruction->traits & TRAIT_DIVIDE);
    body->atomics += !!(instruction->traits & TRAIT_ATOMIC);
    body->calls += instruction->flow == FLOW_CALL;
    body->widest_part = MAXIMUM(body->widest_part, instruction->part_bits);
    body->mixes_lanes |= !!(instruction->traits & TRAIT_MIXES_LANES);
    if (instruction->vector_bits)
        add_vector_work(body, instruction);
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
