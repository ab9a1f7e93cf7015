// The facts of this machine that a recording keeps.
#pragma once

#include "format/machine.h"

// All but its clock rate.
struct machine describe_machine(void);

// Takes a tenth of a millisecond. Zero where it cannot be measured.
double measure_cycles_per_ns(void);
