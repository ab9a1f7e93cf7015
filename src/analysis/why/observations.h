// Asks the sampled registers of a spot about its values.
#pragma once

#include "analysis/why/evidence.h"

// Chooses a few hundred of the spot's moments, which is enough for any of its figures.
void choose_moments(struct evidence *evidence);

// Makes the evaluator answer for one of them.
static inline struct evaluator *at_moment(struct evidence *evidence, uint32_t moment)
{
    evaluator_move_to(&evidence->evaluator, &evidence->moments.items[moment].moment);
    return &evidence->evaluator;
}

// These give true if the answer is a constant of the code, or nearly always the same in the
// samples.
bool usual_value(struct evidence *evidence, uint32_t value, int64_t *number);
bool usual_step(struct evidence *evidence, const struct loop_values *loop, uint32_t value,
                int64_t *step);

// Of `a - b`.
bool usual_distance(struct evidence *evidence, uint32_t a, uint32_t b, int64_t *distance);

// Appends what `a - b` was at each moment that tells, or just once if it is a constant.
void observe_distance(struct evidence *evidence, uint32_t a, uint32_t b, observation_list *seen);

void sort_observations(observation_list *seen);

// Of sorted observations, of which there are some: the number that this share of them is below.
static inline int64_t quantile(const observation_list *sorted, double share)
{
    return sorted->items[(size_t)(share * (double)(sorted->count - 1))].number;
}
