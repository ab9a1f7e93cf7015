// What the planted programs share. Each times itself, which gives the truth for the recorded run.
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#define HOT __attribute__((noinline))
#define SUPPORT static __attribute__((noinline, unused))
#define ARRAY(type, count) ((type *)allocate(sizeof(type) * (count)))

static volatile double result;
static clockid_t timing_clock = CLOCK_PROCESS_CPUTIME_ID;

// Hides a value from the compiler, as if it had been read from input.
SUPPORT size_t input(size_t value)
{
    volatile size_t hidden = value;
    return hidden;
}

SUPPORT uint32_t random_below(size_t limit)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)((state >> 32) * limit >> 32);
}

// Zeroed and already touched. Huge pages keep the set-up short.
SUPPORT void *allocate(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        abort();
    madvise(memory, size, MADV_HUGEPAGE);
    return memset(memory, 0, size);
}

SUPPORT uint8_t *random_bytes(size_t count, size_t limit)
{
    uint8_t *bytes = ARRAY(uint8_t, count);
    for (size_t i = 0; i < count; i++)
        bytes[i] = (uint8_t)random_below(limit);
    return bytes;
}

SUPPORT float *random_floats(size_t count)
{
    float *values = ARRAY(float, count);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(1 + random_below(1000)) / 1000;
    return values;
}

SUPPORT uint32_t *permutation(size_t count)
{
    uint32_t *order = ARRAY(uint32_t, count);
    for (size_t i = 0; i < count; i++) {
        size_t other = random_below(i + 1);
        order[i] = order[other];
        order[other] = (uint32_t)i;
    }
    return order;
}

// The argument of `work` is null in one thread only.
SUPPORT void in_two_threads(void *(*work)(void *))
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, work, &timing_clock))
        abort();
    work(NULL);
    pthread_join(thread, NULL);
}

SUPPORT double seconds_by(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

// True until the rounds have far outlasted the set-up; then prints their figures as JSON.
// `trips` is the hot loop's iterations for each entry, and `iterations` those in a round.
// Either is 0 where the program does not know it.
SUPPORT bool another_round(size_t trips, size_t iterations)
{
    static size_t rounds, next_check;
    static double start, wanted;
    __asm__ volatile("" ::: "memory");
    if (rounds == 0) {
        double set_up = seconds_by(CLOCK_PROCESS_CPUTIME_ID);
        wanted = set_up < 0.1 ? 0.25 : 2.5 * set_up;
        start = seconds_by(timing_clock);
    }
    if (rounds == next_check) {
        double spent = seconds_by(timing_clock) - start;
        if (spent >= wanted) {
            printf("{\"round_ns\": %f, \"trips\": %zu, \"iterations\": %zu}\n",
                   spent * 1e9 / (double)rounds, trips, iterations);
            return false;
        }
        next_check += 1 + rounds / 8;
    }
    rounds++;
    return true;
}
