// Pairs the lines of a function in two builds, given what each line is like.
#pragma once

#include "base/map.h"

struct line_range {
    uint32_t first, last;
};

struct coded_line {
    struct file_line {
        const char *file;
        uint64_t line;
    } key;
    uint64_t signature; // of its text, or of the kinds of its instructions in any order
    bool has_loop;      // its statement, or without the text its test
    struct line_range loop;
};

typedef MAP(struct coded_line) line_map;

// For each line of `from` its index in `to`, or NO_ID. Free it. Both must be in order of their
// lines, and only their keys are still of use afterwards.
uint32_t *align_lines(line_map *from, line_map *to);
