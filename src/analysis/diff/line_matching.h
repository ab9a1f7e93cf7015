// Which source line of one build is which of another, when an edit has shifted them.
//
// Lines are known by their text, or by the code that they made where one build's source is gone.
// Those that are alike are aligned, and the others go by their distance from those.
#pragma once

#include "analysis/diff/counterparts.h"
#include "analysis/function.h"

// A line of a counterpart, the same in every build.
struct matched_line {
    const char *file; // its last component, pooled; NULL where the line is not known
    uint32_t line;    // in the first build that has the function, unless it is added
    uint32_t is_added;
};

struct line_matcher {
    struct counterparts *counterparts;
    struct analyser *analysers; // for each build, made on first use
    MAP(struct {
        uint64_t key; // a build and a counterpart
        bool is_rebuilt;
    }) matched;
    MAP(struct {
        struct build_line {
            const char *file;
            uint32_t build, counterpart;
            uint64_t line;
        } key;
        struct matched_line line;
    }) lines;
};

void line_matcher_init(struct line_matcher *matcher, struct counterparts *counterparts);
void line_matcher_deinit(struct line_matcher *matcher);

struct analyser *line_matcher_analyser(struct line_matcher *matcher, uint32_t build);

// NULL if the position's file is missing, or may not be what the build was compiled from.
const struct source_file *find_trusted_text(struct line_matcher *matcher, uint32_t build,
                                            struct image *image, struct source_position position);

// Whether two functions are known to be from one binary.
bool is_same_binary(const struct build *build, uint32_t function, const struct build *other_build,
                    uint32_t other_function);

// `position` is of the function in that build, as users_position gives it.
struct matched_line match_line(struct line_matcher *matcher, uint32_t build, uint32_t function,
                               struct source_position position);
