// Times as nanoseconds.
#pragma once

#include "base/common.h"

#include <time.h>

enum {
    MILLISECOND = 1000000,
    SECOND = 1000000000
};

// Zero for a time before the clock's start.
static inline uint64_t nanoseconds_of(struct timespec time)
{
    return time.tv_sec < 0 ? 0 : (uint64_t)time.tv_sec * SECOND + time.tv_nsec;
}

static inline uint64_t clock_now(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return nanoseconds_of(now);
}

static inline uint64_t monotonic_time(void)
{
    return clock_now(CLOCK_MONOTONIC);
}

static inline bool time_is_later(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}
