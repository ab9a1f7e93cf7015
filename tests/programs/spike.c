// A server that is lightly loaded, apart from one thread's burst of work in the middle.
#define _GNU_SOURCE
#include <pthread.h>
#include <time.h>
#include <unistd.h>

static volatile unsigned sink;

static inline __attribute__((always_inline)) void work_for(long milliseconds)
{
    struct timespec start, now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    do {
        for (unsigned i = 0; i < 100000; i++)
            sink += i;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    } while ((now.tv_sec - start.tv_sec) * 1000000 + (now.tv_nsec - start.tv_nsec) / 1000 <
             milliseconds * 1000);
}

__attribute__((noinline)) static void *rebuild_index(void *unused)
{
    pthread_setname_np(pthread_self(), "indexer");
    usleep(200000);
    work_for(200);
    return unused;
}

__attribute__((noinline)) static void serve(void)
{
    work_for(2);
}

int main(void)
{
    pthread_t indexer;
    pthread_create(&indexer, NULL, rebuild_index, NULL);
    for (int request = 0; request < 55; request++) {
        serve();
        usleep(8000);
    }
    return pthread_join(indexer, NULL);
}
