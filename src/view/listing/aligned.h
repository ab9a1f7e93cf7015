// The listings of functions in an old build and a new one, row by row.
#pragma once

#include "view/listing/diff_subjects.h"

struct aligning {
    struct listing_settings settings;
    bool for_readers, with_callees;
};

// Readers get a table for each function, and programs the table `functions`, whose rows each hold a
// table `instructions`. Costs are means over the runs of a side that have the same code as its
// first.
void view_aligned_listings(struct page *page, struct counterparts *counterparts,
                           const diff_subject_list *subjects, struct aligning how);
