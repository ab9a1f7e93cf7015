// A JIT compiler compiles one function many times. Each compilation is a function of the profile,
// with its own listing, but tables count them together under the costliest, their leader.
#pragma once

#include "base/buffer.h"
#include "profile/profile.h"

// Comes once the tallies have their locations.
void profile_find_leaders(struct profile *profile);

// Adds a name without the mark by which V8 tells its tiers apart. False if it has none.
bool add_name_without_tier(struct buffer *name, const char *raw_name);
