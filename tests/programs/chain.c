// Spends its time at the ends of known chains of calls. The argument chooses which.
#include "spin.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#define FUNCTION __attribute__((noipa))

static volatile int sink; // a store after each call keeps it from becoming a jump

FUNCTION void leaf(long milliseconds)
{
    spin(milliseconds);
}

FUNCTION void inner(void)
{
    leaf(40); // inner calls leaf
    sink++;
}

static inline __attribute__((always_inline)) void folded_in(void)
{
    inner(); // folded_in calls inner
    sink++;
}

FUNCTION void outer(void)
{
    folded_in(); // outer calls folded_in
    leaf(20);    // outer calls leaf
    sink++;
}

FUNCTION void recurse(int depth)
{
    if (depth > 1)
        recurse(depth - 1);
    else
        leaf(30);
    sink++;
}

// gcc gives it no frame, whatever it is told.
FUNCTION void frameless(void)
{
    for (int i = 0; i < 1000000; i++)
        sink++;
}

FUNCTION void calls_frameless(void)
{
    REPEAT_FOR(30)
    {
        frameless(); // calls_frameless calls frameless
    }
}

FUNCTION void handler(int number)
{
    leaf(30);
    sink = -number;
}

FUNCTION void interrupted(void)
{
    signal(SIGALRM, handler);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 1}, NULL);
    while (sink >= 0) {
    }
}

FUNCTION void *thread(void *unused)
{
    inner();
    return unused;
}

FUNCTION void asks_the_time(void)
{
    struct timespec now;
    REPEAT_FOR(60)
    {
        for (int i = 0; i < 10000; i++)
            clock_gettime(CLOCK_MONOTONIC, &now);
    }
}

FUNCTION void enters_the_kernel(void)
{
    REPEAT_FOR(40)
    {
        for (int i = 0; i < 1000; i++)
            getppid();
    }
}

int main(int count, char **words)
{
    const char *choice = count > 1 ? words[1] : "outer";
    pthread_t other;
    if (!strcmp(choice, "outer"))
        outer(); // main calls outer
    else if (!strcmp(choice, "recurse"))
        recurse(atoi(words[2]));
    else if (!strcmp(choice, "frameless"))
        calls_frameless();
    else if (!strcmp(choice, "signal"))
        interrupted();
    else if (!strcmp(choice, "time"))
        asks_the_time();
    else if (!strcmp(choice, "kernel"))
        enters_the_kernel();
    else if (!pthread_create(&other, NULL, thread, NULL))
        pthread_join(other, NULL);
    return 0;
}
