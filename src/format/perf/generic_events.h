// The events that Linux numbers alike on every processor, under perf's names.
#pragma once

#include "base/common.h"

struct perf_generic_event {
    const char *name;
    uint32_t type, config;
};

// The event of this name, or else the one whose name is most like it.
struct perf_generic_event perf_nearest_generic_event(const char *name);

// NULL for any other event.
const char *perf_generic_event_name(uint32_t type, uint64_t config);
