// When to tell of progress: never for a short wait, where a flash would only distract, and then a
// few times a second.
#pragma once

#include "base/common.h"

#include <time.h>

struct pace {
    int64_t next; // in milliseconds
};

static inline int64_t monotonic_milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static inline struct pace pace_begin(void)
{
    enum {
        QUIET_MILLISECONDS = 300
    };
    return (struct pace){monotonic_milliseconds() + QUIET_MILLISECONDS};
}

static inline bool pace_is_due(struct pace *pace)
{
    enum {
        REDRAW_MILLISECONDS = 100
    };
    int64_t now = monotonic_milliseconds();
    if (now < pace->next)
        return false;
    pace->next = now + REDRAW_MILLISECONDS;
    return true;
}
