// What kinds of work some instructions do, such as those of a loop.
#pragma once

#include "code/flow/flow.h"

// A zeroed body is empty.
struct loop_body {
    uint32_t instructions, bytes;
    uint32_t floats, divisions, atomics, calls;

    // For loop_body_vector_bits.
    uint32_t packed_operations, vector_moves;
    uint16_t widest_operation, widest_move;
    uint8_t narrowest_element, widest_part;
    bool mixes_lanes;
};

void loop_body_add_block(struct loop_body *body, const struct flow_graph *graph, uint32_t block);
void loop_body_add(struct loop_body *body, const struct loop_body *more);

// The width of its widest work on several elements at once; zero for scalar code.
uint16_t loop_body_vector_bits(const struct loop_body *body);

// Whether under one instruction in twenty is a vector instruction.
bool loop_body_is_mostly_scalar(const struct loop_body *body);
