// Divides the cost of a profile among spots. Cost in a library or in the kernel belongs to the
// program's own loop that led there: the loop that calls strlen is the spot, not the one inside it.
#pragma once

#include "analysis/loop_report.h"
#include "analysis/why/function_roles.h"

// Some samples outside a spot that one of its instructions led to.
struct outside_cost {
    struct outside_key {
        uint32_t instruction;
        uint32_t entered; // the library's function that was called, or NO_ID for the kernel
        uint32_t through; // the program's function that called it, or NO_ID if the spot did
    } key;
    uint64_t samples, of_kind[OUTSIDE_KINDS];
    uint64_t in_user_mode; // of the samples
};

struct analysed_function {
    struct function_analysis analysis;
    struct loop_reports loops;
    uint32_t id;
};

// The loop whose spot has the code of `loop`, which may be NO_ID. A cycle that is not gone round is
// part of what is around it.
static inline uint32_t spot_loop_of(const struct analysed_function *function, uint32_t loop)
{
    while (loop != NO_ID && function->loops.items[loop].shape == SHAPE_NOT_REPEATED)
        loop = function->loops.items[loop].loop->parent;
    return loop;
}

struct attributed_spot {
    struct spot_key {
        uint32_t function; // an index of `functions`
        uint32_t loop;     // or NO_ID
    } key;
    struct cost cost;
    MAP(struct outside_cost) outside; // in no order
    id_list tallies;                  // of the profile, that make up the cost
};

struct attribution {
    struct analyser analyser;
    struct function_roles roles;
    VECTOR(struct analysed_function *) functions;
    MAP(struct attributed_spot) spots; // in no order
};

// Functions with less than `least_period` are left out. Those in `own` count as the program's,
// whichever file they are in.
void attribution_init(struct attribution *attribution, const struct selection *selection,
                      uint64_t least_period, const id_list *own);
void attribution_deinit(struct attribution *attribution);
