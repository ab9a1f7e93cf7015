// Linux's list of a process's mappings, /proc/PID/maps:
//
//     7f3a5c028000-7f3a5c17d000 r-xp 00026000 fe:01 1442    /usr/lib/libc.so.6
//
// Only LF ends a line here. The kernel escapes that in a path, and nothing else.
#pragma once

#include "format/perf/record.h"

// Takes the next mapping from `*text`, which it cuts into lines. Leaves the pid alone, and gives
// paths as the kernel's records do. False at the end.
bool process_maps_next(char **text, struct perf_mmap *mmap);
