// The samples that close an off-CPU recording have no real time, and count as taken at its end.
#pragma once

#include "ingest/perf/reader.h"

// Brings the times of their chunks back to that of the recording's last sample or change.
void perf_date_closing_samples(struct input *input);
