// Threads that wait in known ways, and time those waits themselves.
// Usage: known_waits SCENE [IDLE_THREADS]. Prints "FUNCTION NANOSECONDS" for each kind of wait.
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define SEPARATE __attribute__((noipa))

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER, pool_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_job = PTHREAD_COND_INITIALIZER;
static int channel[2];
static volatile int interruptions;

static long long now(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static long long time_off_cpu(void)
{
    return now(CLOCK_MONOTONIC) - now(CLOCK_THREAD_CPUTIME_ID);
}

#define TIMED(total, call) ((total) -= time_off_cpu(), (call), (total) += time_off_cpu())

static SEPARATE void in_sleep(int microseconds)
{
    interruptions += usleep(microseconds) != 0;
}

static SEPARATE void in_poll(int microseconds)
{
    volatile char room[300] = {0};
    interruptions += poll(NULL, 0, microseconds / 1000) != room[7];
}

static SEPARATE void in_other_sleep(int microseconds)
{
    interruptions += usleep(microseconds) != 0;
}

static SEPARATE void in_lock(void)
{
    interruptions += pthread_mutex_lock(&lock) != 0;
}

static SEPARATE void in_read(void)
{
    char byte;
    interruptions += read(channel[0], &byte, 1) != 1;
}

static SEPARATE void *hold_lock(void *unused)
{
    pthread_mutex_lock(&lock);
    interruptions += write(channel[1], "a", 1) != 1;
    usleep(300000);
    pthread_mutex_unlock(&lock);
    usleep(200000);
    interruptions += write(channel[1], "b", 1) != 1;
    return unused;
}

static SEPARATE void *take_job(void *unused)
{
    pthread_mutex_lock(&pool_lock);
    while (!unused)
        pthread_cond_wait(&has_job, &pool_lock);
    return unused;
}

static SEPARATE void long_waits(void)
{
    long long locked = 0, reading = 0, asleep = 0, polling = 0;
    pthread_t holder;
    char byte;
    interruptions += pipe(channel);
    pthread_create(&holder, NULL, hold_lock, NULL);
    interruptions += read(channel[0], &byte, 1) != 1;
    TIMED(locked, in_lock());
    TIMED(reading, in_read());
    TIMED(asleep, in_sleep(250000));
    TIMED(polling, in_poll(150000));
    printf("in_lock %lld\nin_read %lld\nin_sleep %lld\nin_poll %lld\n", locked, reading, asleep,
           polling);
}

static SEPARATE void short_waits(void)
{
    long long shorter = 0, longer = 0;
    for (int i = 0; i < 600; i++) {
        for (int j = 0; j < 3; j++)
            TIMED(shorter, in_sleep(150));
        TIMED(longer, in_other_sleep(1300));
    }
    printf("in_sleep %lld\nin_other_sleep %lld\n", shorter, longer);
}

static SEPARATE void in_switch(int which)
{
    volatile char room[40] = {0};
    switch (which) {
    case 0: interruptions += usleep(1); break;
    case 1: interruptions += room[3]; break;
    case 2: interruptions -= room[5]; break;
    case 3: interruptions += poll(NULL, 0, 100) + room[1]; break;
    case 4: interruptions *= room[9]; break;
    case 5: interruptions ^= room[2]; break;
    }
}

static SEPARATE void in_growing_frame(int size)
{
    volatile char *room = __builtin_alloca(size);
    room[0] = 0;
    interruptions += poll(NULL, 0, 100) + room[0];
}

int main(int count, char **arguments)
{
    pthread_t thread;
    for (int i = count > 2 ? atoi(arguments[2]) : 0; i > 0; i--)
        pthread_create(&thread, NULL, take_job, NULL);
    if (strcmp(arguments[1], "long") == 0)
        long_waits();
    else if (strcmp(arguments[1], "short") == 0)
        short_waits();
    else
        in_switch(3), in_growing_frame(100);
    return interruptions;
}
