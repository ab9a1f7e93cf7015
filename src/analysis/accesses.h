// What the sampled memory accesses of some code have in common.
#pragma once

#include "base/buffer.h"
#include "query/selection.h"

struct access_summary {
    uint64_t samples, timed_samples, latency;
    uint64_t of_level[LEVEL_COUNT];
};

// One for each location, of all selected events; NULL if none has accesses. Free it.
struct access_summary *selection_accesses(const struct selection *selection);

void access_summary_add(struct access_summary *sum, const struct access_summary *more);

// In cycles; NAN if none was timed.
double access_mean_latency(const struct access_summary *summary);

// Such as "RAM 80%, L3 20%", the commonest first.
void add_access_levels(struct buffer *text, const struct access_summary *summary);
