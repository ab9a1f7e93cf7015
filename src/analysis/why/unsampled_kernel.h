// What can be told of a spot's time in the kernel when only user space was sampled, as it is for an
// ordinary user.
#pragma once

#include "analysis/why/evidence.h"

// Whether the clock mostly gave no sample between the spot's, so that these miss the real cost.
bool is_mostly_unsampled(const struct evidence *evidence);

struct fault_site {
    struct outside_key key;
    struct cost cost; // its period is the number of faults
};

typedef MAP(struct fault_site) fault_sites;

// Adds the spot's samples of the event page-faults, unless the kernel itself was sampled.
void list_unsampled_faults(const struct evidence *evidence, fault_sites *sites);
