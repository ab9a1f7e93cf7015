// A perf map, /tmp/perf-PID.map, names generated code. It has no times and no code, only lines of
//
//     7fcb00005b80 334 JS:*collatz /tmp/hot.js:1:17
//
// with start and size in hex. Names repeat, and ranges overlap where an address was used again.
#pragma once

#include "base/bytes.h"

struct perf_map_line {
    runtime_address start;
    uint32_t size; // never zero
    struct bytes name;
};

struct perf_map_reader {
    struct bytes rest;
    uint64_t bad_lines; // not counting a last one that may be half written
};

struct perf_map_reader perf_map_reader_over(struct bytes text);

// False at the end.
bool perf_map_next(struct perf_map_reader *reader, struct perf_map_line *line);
