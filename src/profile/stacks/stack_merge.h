// From the stacks of all workers to those of a profile.
#pragma once

#include "profile/stacks/stack_table.h"

// One table's part in a profile.
struct stack_share {
    const struct stack_table *table;
    const uint32_t *locations; // of each site
    uint32_t *stacks;          // receives what each node became, NO_CALLERS too; free it
};

// Fills in the profile's stacks.
void stack_tables_merge(struct stack_share *shares, size_t count, struct profile *profile);
