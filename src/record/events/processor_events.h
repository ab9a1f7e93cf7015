// The names that a processor's maker gives its events, such as br_misp_retired.all_branches.
// libpfm4 knows them. It is large, so it is loaded only when such a name is asked for.
#pragma once

#include "base/error.h"

#include <linux/perf_event.h>

// Sets the type and the configuration, and the modes to leave out if the name has any.
MUST_CHECK struct error *encode_processor_event(const char *name,
                                                struct perf_event_attr *attribute);
