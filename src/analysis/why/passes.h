// How many iterations a loop does in a pass, and how long one takes. Both come from where its
// counters stood in the samples.
#pragma once

#include "analysis/why/evidence.h"
#include "code/values/loop_counter.h"

// The passes through one loop of a nest, as the moments of a spot saw them.
struct passes {
    const struct loop_values *values;
    struct loop_counter counter;
    struct pass_position *positions; // at each moment
    double trips, typical_trips;     // NAN if unknown
    bool trips_vary;
};

void passes_init(struct passes *passes, struct evidence *evidence,
                 const struct loop_values *values);
void passes_deinit(struct passes *passes);

// Fills in the evidence's `progress`.
void measure_progress(struct evidence *evidence);
