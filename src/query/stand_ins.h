// The frames that reshaped stacks have and no program ran. Each is a named function with one
// location, in an image without code, so views need not know of them.
#pragma once

#include "ingest/recording.h"
#include "query/shape.h"

// What a count must tell apart for these roots.
unsigned root_dimensions(enum stack_root root);

// Adds them to a profile that has just been counted, after all its locations. Free the roots.
struct stand_ins profile_add_stand_ins(struct profile *profile, struct recording *recording,
                                       enum stack_root root);
