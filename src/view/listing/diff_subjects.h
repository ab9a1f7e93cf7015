// What a SYMBOL names in the builds of a comparison.
#pragma once

#include "analysis/diff/counterparts.h"
#include "view/listing/subjects.h"

struct diff_subject {
    uint32_t counterpart, build;
    struct listing_subject code;
};

typedef VECTOR(struct diff_subject) diff_subject_list; // by counterpart, and then by build

// Lists what fits best in any build, and limits each build to that: see `chosen` in struct build. A
// function that one build has inlined is found in both. Leaves the list empty if nothing fits.
// With `joins_copies`, its inlined copies count even in a build where its own body ran.
void choose_diff_subjects(struct counterparts *counterparts, const char *symbol, bool joins_copies,
                          diff_subject_list *subjects);

size_t count_diff_functions(const diff_subject_list *subjects);
