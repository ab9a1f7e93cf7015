// Which recordings a diff compares.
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
