// What the sampled addresses of one access say of the memory that it covers.
#pragma once

#include "analysis/why/evidence.h"

// Fills in its `addresses`, `advance` and span.
void measure_spread(struct evidence *evidence, struct measured_access *access);
