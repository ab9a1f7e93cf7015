// The hot loops of a whole program: each outermost loop by its cost, with its inner loops below it.
#pragma once

#include "view/listing/subjects.h"

// Adds the table `loops`, of these functions or, with NULL, of all that were sampled. A row's
// subject has the loop's function and its hottest location.
struct table *view_loops(struct page *page, const struct selection *selection,
                         const id_list *functions, struct row_limits limits);

// The same for what a user named, which may be an inlined function.
struct table *view_loops_of(struct page *page, const struct selection *selection,
                            const subject_list *subjects, struct row_limits limits);
