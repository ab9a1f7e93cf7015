// Cost over time.
#pragma once

#include "view/report.h"

extern const struct sort_key time_key;

// A row for each interval in order, also those without samples, with its costliest function. A
// row's `context` is one that lies in it, or NO_ID. Needs a count BY_INTERVAL.
struct table *view_intervals(struct page *page, const struct selection *selection);
