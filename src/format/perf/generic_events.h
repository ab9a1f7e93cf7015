// The events that Linux numbers alike on every processor, under perf's names.
#pragma once

#include "base/common.h"

// NULL for any other event.
const char *perf_generic_event_name(uint32_t type, uint64_t config);
