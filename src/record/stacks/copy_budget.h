// Fits the rate and the size of stack copies to what the buffers hold and the recorder can unwind.
#pragma once

#include "record/plan.h"

struct copy_budget {
    uint64_t rate;      // samples a second on each busy CPU
    uint32_t copy_size; // zero if only frame pointers are followed
    bool is_for_cpus;   // their number sets the limit, rather than the size of the buffers
};

// A rate that the user chose is kept.
struct copy_budget copy_budget_for(uint64_t rate, bool is_rate_chosen, size_t buffer_size,
                                   size_t cpu_count);

// Applies the budget to a plan whose stacks are unwound, and warns of what that costs. Gives
// whether the events have changed, and so must be opened again.
bool plan_fit_copies(struct plan *plan, const struct record_request *request, size_t buffer_size,
                     size_t cpu_count, record_warning *warn);
