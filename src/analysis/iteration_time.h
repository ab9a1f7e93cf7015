// The time for one iteration of a loop: its sampled time over its exact count.
#pragma once

#include "analysis/function.h"

// `cost` is in the first series. NAN unless that tells the time, has enough samples here, and is of
// the very work that was counted.
double ns_per_counted_iteration(const struct analyser *analyser, struct cost cost,
                                struct trips trips);
