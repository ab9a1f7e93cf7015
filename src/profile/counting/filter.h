// Which samples to count. A zeroed filter takes all of them, and so does each empty list.
#pragma once

#include "base/vector.h"
#include "format/sample.h"
#include "profile/activity.h"

struct number_range {
    int64_t first, last;
};

typedef VECTOR(struct number_range) range_list;

struct sample_filter {
    range_list pids, tids, cpus;
    string_list thread_names;
    bool has_time_range;
    uint64_t first_time, last_time;
};

static inline bool filter_takes_times(const struct sample_filter *filter, uint64_t first,
                                      uint64_t last)
{
    return !filter->has_time_range || (last >= filter->first_time && first <= filter->last_time);
}

// The part of a span that the filter takes; one moment if that is nothing.
static inline struct time_span filter_narrow_span(const struct sample_filter *filter,
                                                  struct time_span span)
{
    if (filter->has_time_range) {
        span.first = MAXIMUM(span.first, filter->first_time);
        span.last = MAXIMUM(span.first, MINIMUM(span.last, filter->last_time));
    }
    return span;
}

bool filter_takes_thread(const struct sample_filter *filter, const struct sample *sample,
                         const char *thread_name);

bool filter_is_empty(const struct sample_filter *filter);
