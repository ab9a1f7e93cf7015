// A pool of threads with nothing to do can have nearly all of a program's waiting time, and none of
// the blame. Its waits are kept apart from the others.
#pragma once

#include "ingest/perf/schedule.h"

// Marks the threads of idle pools, and gives how many they are.
size_t find_idle_pools(struct schedule *schedule);

// Whatever else an idle thread waits for is work that it was given.
bool wait_is_idle(const struct schedule *schedule, const struct wait *wait);
