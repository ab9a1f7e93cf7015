// Linux perf's perf.data, and the dialect of it that Android's simpleperf writes.
#pragma once

#include "ingest/input.h"

extern const struct adapter perf_adapter;
