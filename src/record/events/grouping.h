// Makes one group of events that the kernel has accepted one by one.
#pragma once

#include "record/events/wanted_events.h"

// Sets the fields by which leader and members differ, and tries the whole on a thread and a CPU.
MUST_CHECK struct error *form_group(struct wanted_group *group, int32_t thread, int32_t cpu);
