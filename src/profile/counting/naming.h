// From the places that workers counted to a profile's locations and functions.
#pragma once

#include "profile/profile.h"
#include "profile/spaces/resolver.h"

// Loads the images that the places lie in and fills in the profile's locations and functions.
// `locations` receives the location of each place. Places may repeat.
void profile_name_places(struct profile *profile, const struct place *places, size_t count,
                         uint32_t *locations);

// The location of a place that was among those.
uint32_t profile_locate(const struct profile *profile, struct place place);
