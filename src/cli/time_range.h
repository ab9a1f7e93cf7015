// Reads the times that options give.
#pragma once

#include "base/error.h"
#include "profile/activity.h"
#include "profile/counting/filter.h"

// Of a recording whose samples lie in `span`. For `date_of_zero` see recording_date_of_zero.
MUST_CHECK struct error *parse_time_range(const char *text, struct time_span span,
                                          uint64_t date_of_zero, struct sample_filter *filter);

// Reads "100ms" and the like, with ns, us, ms or s, as nanoseconds. A number alone is seconds.
bool text_to_duration(const char *text, uint64_t *duration);
