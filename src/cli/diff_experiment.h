// diff --run: records two commands in turns until their comparison is clear.
#pragma once

#include "cli/diff_session.h"

// Leaves the last comparison open in `diff`. The recordings are gone by then.
MUST_CHECK struct error *run_experiment(struct diff_session *diff, const struct options *options);
