// Spends time in two processes and three threads: in its own code, in libc, in the vdso and in the
// kernel.
#include "spin.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    NUMBERS = 2000,
    MILLISECONDS = 70
};

static int compare(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

static void *sort_numbers(void *unused)
{
    prctl(PR_SET_NAME, "sorter");
    int numbers[NUMBERS];
    REPEAT_FOR(MILLISECONDS)
    {
        for (int i = 0; i < NUMBERS; i++)
            numbers[i] = i * 7919 % NUMBERS;
        qsort(numbers, NUMBERS, sizeof *numbers, compare);
    }
    return unused;
}

static void print_the_time(void)
{
    REPEAT_FOR(MILLISECONDS)
    {
        for (int i = 0; i < 100; i++) {
            char text[32];
            struct timespec now;
            clock_gettime(CLOCK_MONOTONIC, &now);
            snprintf(text, sizeof text, "%ld %d", now.tv_nsec, getppid());
        }
    }
}

int main(void)
{
    if (fork() == 0) {
        print_the_time();
        return 0;
    }
    pthread_t sorter;
    pthread_create(&sorter, NULL, sort_numbers, NULL);
    spin(MILLISECONDS);
    pthread_join(sorter, NULL);
    wait(NULL);
    return 0;
}
