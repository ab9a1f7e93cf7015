// The size of file at which sampling stops, so that a runaway program cannot fill the disk.
#pragma once

#include "base/error.h"

// Reads the value of --max-size. UINT64_MAX stands for no limit.
MUST_CHECK struct error *size_limit_parse(const char *text, uint64_t *limit);

// The limit for an open file, if the user chose none.
uint64_t default_size_limit(int descriptor);
