// What the source calls the data that a function's instructions touch: `node->next`, `b[]`,
// `particles[].mass`. The names come from DWARF, and only for x86-64.
//
// Nothing is loaded or read before the first question, which works out the whole function. Any
// thread may ask. Texts last as long as the object.
#pragma once

#include "code/values/value_graph.h"

struct access_name {
    const char *text; // NULL if unknown, and then so is the rest
    uint32_t size;    // of the scalar or field; zero if unknown

    // The struct that holds the field, or the array element if there is one on the way to it:
    // `particle` for `particles[].position.x`. Zero and NULL if there is none.
    uint32_t holder_size;
    const char *holder_type;
};

struct access_names;

// Borrows the image, the graph and its loops. A large function is read by two workers, if `jobs`
// allows. Takes over `is_wanted`, which tells for each instruction whether it needs a name. NULL
// wants all.
struct access_names *access_names_create(struct image *image, const struct flow_graph *graph,
                                         const struct loop_forest *loops, bool *is_wanted,
                                         unsigned jobs);

// Accepts NULL.
void access_names_destroy(struct access_names *names);

// Does now what the first question would.
void access_names_read(struct access_names *names);

// The graph through which names are traced, for others to share. It needs no debug information,
// but what value_graph_init does.
const struct value_graph *access_names_values(struct access_names *names);

// Of the instruction's memory operand.
struct access_name access_name_of(struct access_names *names, uint32_t instruction);

// What a general or vector register holds just after the instruction, or NULL. It is numbered as
// in isa/operands.h.
const char *register_name_at(struct access_names *names, uint32_t instruction, unsigned number);
