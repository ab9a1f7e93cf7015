// Which locations count towards which rows of a comparison. This is worked out once for a build,
// however many runs it has.
#pragma once

#include "analysis/diff/comparison.h"

struct build_rows {
    membership_list members; // the sets are rows; one location's loops come innermost first
    membership_list chosen;  // the locations that are compared, all in set zero
};

// Adds the comparison's rows, still without costs, and fills in `of_builds` for each build.
void find_rows(struct comparison *comparison, struct counterparts *counterparts,
               struct build_rows *of_builds);

void build_rows_deinit(struct build_rows *rows);
