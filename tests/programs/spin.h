// Lets a test program work for a fixed CPU time, so that a loaded machine gives as many samples
// as an idle one.
#pragma once

#include <time.h>

static inline __attribute__((always_inline)) long cpu_milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

// Repeats the statement after it until the thread has used that much more CPU time.
#define REPEAT_FOR(milliseconds)                                                                   \
    for (long deadline = cpu_milliseconds() + (milliseconds); cpu_milliseconds() < deadline;)

// Spends the time in the calling function's own instructions.
static inline __attribute__((always_inline)) void spin(long milliseconds)
{
    REPEAT_FOR(milliseconds)
    {
        for (volatile int i = 0; i < 200000; i++) {
        }
    }
}
