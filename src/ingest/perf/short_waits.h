// The recorder sees only some of the short waits. Those are a sample of the rest.
#pragma once

#include "ingest/perf/schedule.h"

// Lets the waits that were seen stand for the unseen ones of their thread and length, where they
// are enough to be a sample, and joins the short ones that still have no stack. Each thread's total
// stays the same, so a wait may now last beyond its real end.
void weigh_short_waits(struct schedule *schedule);
