#include "query/times.h"

#include "base/clock.h"

enum {
    USUAL_MOST_INTERVALS = 30,
    MOST_INTERVALS = 100000,
    SHORTEST_USUAL_LENGTH = MILLISECOND,
    CLOCK_TOLERANCE = 10 * MILLISECOND
};

uint64_t recording_date_of_zero(const struct recording *recording)
{
    uint64_t least = UINT64_MAX, most = 0;
    vector_each(input, &recording->inputs) {
        least = MINIMUM(least, (*input)->clock.date_of_zero);
        most = MAXIMUM(most, (*input)->clock.date_of_zero);
    }
    return most - least <= CLOCK_TOLERANCE && most <= INT64_MAX ? least : 0;
}

// One of 1, 2 and 5 times a power of ten.
static uint64_t round_length(uint64_t whole)
{
    static const unsigned steps[] = {1, 2, 5};
    for (uint64_t power = SHORTEST_USUAL_LENGTH;; power *= 10) {
        for (size_t i = 0; i < ARRAY_LENGTH(steps); i++) {
            if (whole / (steps[i] * power) < USUAL_MOST_INTERVALS)
                return steps[i] * power;
        }
    }
}

struct intervals divide_time(const struct recording *recording, const struct count_request *request)
{
    struct time_span whole = recording_time_span(recording);
    struct time_span span = filter_narrow_span(&request->filter, whole);
    uint64_t length = request->intervals.length;
    return (struct intervals){.origin = whole.first,
                              .length = length ? length : round_length(span.last - span.first),
                              .span = span,
                              .date_of_zero = recording_date_of_zero(recording)};
}

struct error *check_intervals(const struct recording *recording,
                              const struct count_request *request)
{
    struct intervals intervals = divide_time(recording, request);
    if ((intervals.span.last - intervals.span.first) / intervals.length < MOST_INTERVALS)
        return NULL;
    return error_usage("--time-quantum would make over %d intervals; give a longer one, or a "
                       "shorter span with --time",
                       MOST_INTERVALS);
}
