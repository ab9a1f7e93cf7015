// Which source line of one build is which of another, when an edit has shifted them.
//
// The old source is mostly gone by then, so lines are known by the code that they made: those whose
// code is alike are aligned, and the others go by their distance from those.
#pragma once

#include "query/diff/counterparts.h"
#include "query/study.h"

// A line of a counterpart, the same in every run.
struct matched_line {
    const char *file; // its last component, pooled; NULL where the line is not known
    uint32_t line;    // in the first run that has the function, unless it is added
    uint32_t is_added;
};

struct line_matcher {
    struct counterparts *counterparts;
    struct study_desk *desks;              // for each run, made on first use
    MAP(struct { uint64_t key; }) matched; // pairs of a run and a counterpart
    MAP(struct {
        struct run_line {
            const char *file;
            uint32_t run, counterpart;
            uint64_t line;
        } key;
        struct matched_line line;
    }) lines;
};

void line_matcher_init(struct line_matcher *matcher, struct counterparts *counterparts);
void line_matcher_deinit(struct line_matcher *matcher);

// `position` is of the function in that run, as users_position gives it.
struct matched_line match_line(struct line_matcher *matcher, uint32_t run, uint32_t function,
                               struct source_position position);
