// Which recordings of a diff can be counted together.
#pragma once

#include "cli/diff_runs.h"

// For each run the number of its build, counted from zero in order of appearance. Runs share one if
// they are on one side, and have the same events and the same builds of the same files. Free it.
uint32_t *diff_find_builds(const struct diff_runs *runs, const struct options *options);
