// The files of Callgrind and Cachegrind. They hold counts and no samples, so they have no chunks.
#pragma once

#include "ingest/input.h"

extern const struct adapter callgrind_adapter;

// With --separate-threads, Callgrind leaves "out" empty and writes "out-01", "out-02" and so on. A
// wildcard names them all.
bool callgrind_is_placeholder(const char *path, const string_list *paths);
