// The events off-cpu, wall and idle, which are worked out from switch records or from the samples
// of `perf record --off-cpu`.
//
// A wait becomes samples of the kernel at an address that stands for its kind, with the thread's
// stack as their callers. They lie in chunks of their own, after those of the file.
#pragma once

#include "ingest/perf/reader.h"

// The last step of the first pass. It does nothing for a recording that has no waits.
MUST_CHECK struct error *perf_index_waits(struct input *input, struct catalog *catalog);

// Accepts NULL.
void perf_waits_destroy(struct perf_waits *waits);

// The second pass for a recording that has waits.
void perf_read_chunk_with_waits(const struct input *input, size_t chunk, struct sample_sink *sink);
