// Waits for a command that never comes before each step. The cure only checks for one.
// expect: code=waiting
#include "planted.h"
#include <poll.h>
#include <unistd.h>

HOT void simulate(int commands, size_t steps, int timeout_ms)
{
    struct pollfd request = {.fd = commands, .events = POLLIN};
    for (size_t step = 0; step < steps; step++) {
        if (poll(&request, 1, timeout_ms) > 0) // planted
            return;
        result = random_below(step + 1);
    }
}

int main(void)
{
#ifdef CURED
    int timeout_ms = 0;
#else
    int timeout_ms = 3;
#endif
    int ends[2];
    if (pipe(ends))
        abort();
    size_t steps = input(15);
    timing_clock = CLOCK_MONOTONIC;
    while (another_round(steps, 0))
        simulate(ends[0], steps, timeout_ms);
}
