// Sleeps after each small job. The cure does not.
// expect: code=waiting
#include "planted.h"
#include <unistd.h>

HOT void run_jobs(size_t jobs)
{
    for (size_t job = 0; job < jobs; job++) {
        result = random_below(job + 1);
#ifndef CURED
        usleep(2000); // planted
#endif
    }
}

int main(void)
{
    size_t jobs = input(20);
    timing_clock = CLOCK_MONOTONIC;
    while (another_round(jobs, 0))
        run_jobs(jobs);
}
