// How each value changes from one iteration of a loop to the next.
#pragma once

#include "code/values/value_graph.h"

// From the most regular to the least. A value is as irregular as its inputs.
enum evolution {
    EVOLUTION_INVARIANT,
    EVOLUTION_AFFINE,    // it moves by an invariant step, as an induction variable does
    EVOLUTION_ADVANCING, // it is added to, but not equally each time: `if (keep) out++`
    EVOLUTION_COMPUTED,  // from those, in any other way: `hash(i)`
    EVOLUTION_DATA,      // from memory, from a call, or from its own past
};

struct loop_values {
    const struct value_graph *graph;
    uint32_t loop;       // NO_ID takes a call of the function as the iteration
    uint8_t *evolutions; // of each value
    id_list made;        // the values that the loop makes, ascending
};

void loop_values_init(struct loop_values *values, const struct value_graph *graph, uint32_t loop);
void loop_values_deinit(struct loop_values *values);

static inline enum evolution evolution_of(const struct loop_values *values, uint32_t id)
{
    return values->evolutions[id];
}

// Whether the value is a phi at the loop's header, and so comes from the previous iteration.
bool is_carried(const struct loop_values *values, uint32_t id);

bool comes_from_latch(const struct loop_values *values, const struct merged_value *way);

// What a carried value is in the first iteration, and in the next. NO_VALUE if paths disagree.
uint32_t carried_initial(const struct loop_values *values, uint32_t phi);
uint32_t carried_next(const struct loop_values *values, uint32_t phi);

// What an iteration adds to it.
bool carried_step(const struct loop_values *values, uint32_t phi, struct linear *step);
