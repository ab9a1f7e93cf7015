// `job` takes a set CPU time, part of it in `leaf`. With -DINLINED it has no body of its own.
#include <time.h>

#ifdef INLINED
#define PLACEMENT static inline __attribute__((always_inline))
#else
#define PLACEMENT __attribute__((noinline))
#endif

volatile unsigned sink;

#define WORK_FOR(milliseconds)                                                                     \
    for (clock_t end = clock() + (milliseconds) * (CLOCKS_PER_SEC / 1000); clock() < end;)         \
        for (unsigned i = 0; i < 100000; i++)                                                      \
    sink += i

__attribute__((noinline)) void leaf(void)
{
    WORK_FOR(30);
}

PLACEMENT void job(void)
{
    leaf();
    WORK_FOR(60);
}

int main(void)
{
    job();
    WORK_FOR(20);
    return 0;
}
