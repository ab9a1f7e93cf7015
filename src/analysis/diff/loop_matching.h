// Which loop of one build is which of another: the one whose statement is the same line, however
// deep it lies now and however many copies the compiler made.
#pragma once

#include "analysis/diff/line_matching.h"

struct matched_loop {
    struct matched_line line; // of its statement; no file where that is not known
    uint32_t rank;            // how many other statements on that line lie around it
};

// Only `lines` needs to be set.
struct loop_matcher {
    struct line_matcher *lines;
    MAP(struct { uint64_t key; }) examined; // counterparts
    // What the builds that have their source text say of the lines that have a test.
    MAP(struct {
        struct loop_clue {
            struct matched_line test;
            uint32_t counterpart;
            uint32_t height; // of the loop above its innermost ones, or ANY_HEIGHT
        } key;
        struct matched_line statement;
    }) statements;
    MAP(struct {
        struct loop_in_build {
            uint32_t build, function, loop;
        } key;
        struct matched_line statement;
    }) found;
};

void loop_matcher_deinit(struct loop_matcher *matcher);

// `forest` is of the function in that build. False if a loop around this one is the same statement,
// and so has its cost already.
bool match_loop(struct loop_matcher *matcher, uint32_t build, uint32_t function,
                const struct loop_forest *forest, const struct loop *loop,
                struct matched_loop *matched);
