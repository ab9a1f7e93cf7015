// A server whose four workers answer requests at a steady pace. Once, a worker rebuilds the index
// while it holds the lock, and for a second nobody gets an answer.
#define _GNU_SOURCE 1 // NOLINT(bugprone-reserved-identifier)
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    WORKERS = 4,
    SIDE = 4096
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int table[SIDE][SIDE], column_sums[SIDE];
static double start;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9 - start;
}

__attribute__((noinline)) static void rebuild_index(void)
{
    for (int column = 0; column < SIDE; column++) {
        int sum = 0;
        for (int row = 0; row < SIDE; row++)
            sum += table[row][column] > column ? table[row][column] : 1;
        column_sums[column] = sum;
    }
}

__attribute__((noinline)) static int look_up(unsigned key, int is_stale)
{
    pthread_mutex_lock(&lock);
    for (double until = now() + 1; is_stale && now() < until;)
        rebuild_index();
    int found = column_sums[key % SIDE] + table[key % SIDE][0]++;
    pthread_mutex_unlock(&lock);
    return found;
}

__attribute__((noinline)) static unsigned answer(unsigned key, int is_stale)
{
    char text[32];
    unsigned hash = look_up(key, is_stale);
    for (int i = 0; i < 3000; i++) {
        int length = snprintf(text, sizeof text, "%u", hash);
        for (int j = 0; j < 8 * length; j++)
            hash = hash * 31 + text[j % length];
    }
    return hash;
}

static void *serve(void *number)
{
    char name[16];
    snprintf(name, sizeof name, "worker-%ld", (long)number);
    pthread_setname_np(pthread_self(), name);
    int will_rebuild = (long)number == 3;
    unsigned key = 0;
    while (now() < 5) {
        int is_stale = will_rebuild && now() > 2;
        will_rebuild &= !is_stale;
        key = answer(key, is_stale);
        usleep(4000);
    }
    return (void *)(long)key;
}

int main(void)
{
    for (int row = 0; row < SIDE; row++) {
        for (int column = 0; column < SIDE; column++)
            table[row][column] = row ^ column;
    }
    start = now();
    pthread_t threads[WORKERS];
    for (long i = 0; i < WORKERS; i++)
        pthread_create(&threads[i], NULL, serve, (void *)(i + 1));
    for (int i = 0; i < WORKERS; i++)
        pthread_join(threads[i], NULL);
}
