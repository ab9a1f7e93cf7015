// Equal stretches of time, which a count BY_INTERVAL tells apart. They are laid out from the start
// of the recording, whatever part of it is counted.
#pragma once

#include "profile/activity.h"

struct intervals {
    uint64_t origin, length; // in nanoseconds
    struct time_span span;   // that is counted
    uint64_t date_of_zero;   // see recording_date_of_zero
};

static inline uint64_t interval_start(const struct intervals *intervals, uint64_t time)
{
    return time - (time - MINIMUM(time, intervals->origin)) % intervals->length;
}

// Zero for the interval in which the counted span begins.
static inline uint32_t interval_at(const struct intervals *intervals, uint64_t time)
{
    time = MINIMUM(MAXIMUM(time, intervals->span.first), intervals->span.last);
    return (time - interval_start(intervals, intervals->span.first)) / intervals->length;
}

// The counted part of an interval. `last` is the moment at which the next one begins.
static inline struct time_span interval_span(const struct intervals *intervals, uint32_t number)
{
    uint64_t start = interval_start(intervals, intervals->span.first) + number * intervals->length;
    return (struct time_span){
        MAXIMUM(start, intervals->span.first),
        MINIMUM(saturating_add(start, intervals->length), intervals->span.last)};
}
