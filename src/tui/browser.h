// The terminal browser. It draws the same tables and listings as the text output, and knows only
// how to move among them.
#pragma once

#include "query/open_profile.h"
#include "render/output.h"
#include "view/listing/subjects.h"
#include "view/report.h"

enum tab {
    TAB_FUNCTIONS,
    TAB_LOOPS,
    TAB_CALLS,
    TAB_THREADS,
    TAB_OBJECTS,
    TAB_WHY,
    TAB_TIME,
    TAB_COUNT
};

// Everything is borrowed.
struct browser_request {
    struct terminal terminal;
    const struct report_request *report; // the first tab's
    const double *least_share;           // NULL leaves it to each table
    unsigned least_dimensions;           // of every count
    unsigned code_dimensions;            // what listings and loops are counted by
    struct listing_settings listing;
    enum listing_view view;

    // What is shown first: a tab, narrowed to some functions if it is of loops or calls; or else
    // the listings of these functions, one behind another.
    enum tab tab;
    subject_list subjects;
    bool is_bottom_up; // of calls
};

// Why the browser cannot run here, if it cannot.
MUST_CHECK struct error *browser_check(void);

// Returns when the user quits. The profile must have been counted with BY_TIME.
MUST_CHECK struct error *browse(struct open_profile *open, const struct browser_request *request);
