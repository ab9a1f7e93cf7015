// The recordings of a diff: which they are, and which of them can be counted together.
#pragma once

#include "cli/options.h"

struct diff_runs {
    string_list paths; // the old ones, then the new ones
    size_t old_count;
    const char *symbol; // or NULL
};

MUST_CHECK struct error *diff_runs_from_arguments(struct diff_runs *runs,
                                                  const struct options *options);
void diff_runs_deinit(struct diff_runs *runs);

// For each run the number of its build, counted from zero in order of appearance. Runs share one if
// they are on one side, and have the same events and the same builds of the same files. Free it.
uint32_t *diff_runs_find_builds(const struct diff_runs *runs, const struct options *options);
