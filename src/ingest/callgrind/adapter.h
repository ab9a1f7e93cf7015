// The files of Callgrind and Cachegrind. They hold counts and no samples, so they have no chunks.
#pragma once

#include "ingest/input.h"

extern const struct adapter callgrind_adapter;
