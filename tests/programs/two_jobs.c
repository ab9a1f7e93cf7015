// Two functions that work for a set CPU time, so that load on the machine does not change them.
#include <time.h>

#ifndef TUNED_MILLISECONDS
#define TUNED_MILLISECONDS 80
#endif

volatile unsigned sink;

static inline __attribute__((always_inline)) void work_for(long milliseconds)
{
    for (clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000); clock() < end;) {
        for (unsigned i = 0; i < 100000; i++)
            sink += i;
    }
}

__attribute__((noinline)) void tuned(void)
{
    work_for(TUNED_MILLISECONDS);
}

__attribute__((noinline)) void untouched(void)
{
    work_for(60);
}

int main(void)
{
    tuned();
    untouched();
    return 0;
}
