// The hot loops of a whole program: each outermost loop by its cost, with its inner loops below it.
#pragma once

#include "view/listing/subjects.h"

struct loops_request {
    // Without any, the loops of all that was sampled, but for cycles that were not repeated.
    subject_list subjects;
    bool has_totals; // to show and rank by the cost with callees
    struct row_limits limits;

    // Unless NULL, this has NO_ID for each location, and gets the innermost row that holds it.
    uint32_t *row_of_location;
};

// Adds the table `loops`. A row's subject has the loop's function and its hottest location.
struct table *view_loops(struct page *page, const struct selection *selection,
                         const struct loops_request *request);
