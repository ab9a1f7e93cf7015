// When to tell of progress: never for a short wait, where a flash would only distract, and then a
// few times a second.
#pragma once

#include "base/clock.h"

enum {
    PACE_QUIET_SPAN = 300 * MILLISECOND,
    PACE_INTERVAL = 100 * MILLISECOND
};

struct pace {
    uint64_t next;
};

static inline struct pace pace_begin(void)
{
    return (struct pace){monotonic_time() + PACE_QUIET_SPAN};
}

static inline bool pace_is_due(struct pace *pace)
{
    uint64_t now = monotonic_time();
    if (now < pace->next)
        return false;
    pace->next = now + PACE_INTERVAL;
    return true;
}
