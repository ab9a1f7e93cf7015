// The times of a recording, as its readers think of them.
#pragma once

#include "ingest/recording.h"

// What to add to a sample's time to get nanoseconds since 1970. Zero if an input does not say, or
// if the inputs' clocks disagree.
uint64_t recording_date_of_zero(const struct recording *recording);

// Refuses a length of intervals that would make too many of them.
MUST_CHECK struct error *check_intervals(const struct recording *recording,
                                         const struct count_request *request);

// Divides what the request's filter takes. Unless the request has a length, they get a round one,
// such that they fit on a screen.
struct intervals divide_time(const struct recording *recording,
                             const struct count_request *request);
