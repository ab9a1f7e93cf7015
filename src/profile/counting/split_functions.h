// A compiler can cut one function into several symbols: see code/names/name_suffix.h. Each part is
// a function of the profile, but tables count it under the function that it came from, its leader.
#pragma once

#include "profile/profile.h"

// Adds the leaders that were not sampled themselves, and names clang's OpenMP regions.
void profile_join_parts(struct profile *profile);
