// A JIT compiler compiles one function many times. Each compilation is a function of the profile,
// with its own listing, but tables count them together under the costliest, their leader.
#pragma once

#include "profile/profile.h"

// Comes once the tallies have their locations.
void profile_find_leaders(struct profile *profile);
