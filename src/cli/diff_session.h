// The runs of a diff, opened and compared.
#pragma once

#include "analysis/diff/comparison.h"
#include "cli/diff_runs.h"
#include "cli/session.h"
#include "view/listing/diff_subjects.h"

struct open_build {
    string_list paths;
    id_list runs; // for each input
    struct session session;
};

// A zeroed one can be closed.
struct diff_session {
    const struct options *options;
    VECTOR(struct open_build) builds; // as in the counterparts
    struct counterparts counterparts;
    diff_subject_list subjects; // empty without a SYMBOL
    struct comparison comparison;

    // For each run, in nanoseconds; zero where they are not known.
    struct cost *elapsed, *cpu_times;

    struct page page;
};

// `design` needs only to say how the runs were made, and not how many there are.
MUST_CHECK struct error *diff_session_open(struct diff_session *diff, const struct options *options,
                                           const struct diff_runs *runs, struct design design);
void diff_session_close(struct diff_session *diff);

// Fills in the page, but for the gate's verdict.
void diff_session_view(struct diff_session *diff);
