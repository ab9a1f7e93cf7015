// The recorded machine, which a profile has as `machine`. It is never the machine that reads.
#pragma once

#include "format/machine.h"

// Of recordings from two machines, only what holds for both is known.
struct machine machine_in_common(struct machine a, struct machine b);

// The size of its largest cache; zero if unknown.
uint64_t machine_last_cache(const struct machine *machine);
