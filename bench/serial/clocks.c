// Preloaded into a program, this divides its CPU time into serial time, during which only one of
// its threads could run, and the rest. It reads each thread's own clock, so other load on the
// machine does not count. A thread cannot run while it waits for a mutex, a condition or a thread.
//
// It prints a line for each stretch with one thread or with several: the stretch's serial time, its
// whole CPU time, and for several threads the stack that started them. Times are in nanoseconds.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <execinfo.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define REAL(function)                                                                             \
    ({                                                                                             \
        static __typeof__(function) *real;                                                         \
        real ? real : (real = dlsym(RTLD_NEXT, #function));                                        \
    })

enum {
    MOST_THREADS = 256,
    MOST_FRAMES = 16
};

struct thread {
    bool exists, can_run;
    clockid_t clock;
    long long counted; // its clock, when that was last read
    void *(*function)(void *), *argument;
};

static struct thread threads[MOST_THREADS] = {{.exists = true, .can_run = true}};
static _Thread_local struct thread *self = threads;
static size_t slots_used = 1, unjoined;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct stretch {
    long long serial, whole;
    void *frames[MOST_FRAMES];
    int frame_count;
} stretch;

static long long take_time(struct thread *thread)
{
    struct timespec now;
    if (!thread->exists || clock_gettime(thread->clock, &now) != 0)
        return 0;
    long long before = thread->counted;
    thread->counted = now.tv_sec * 1000000000LL + now.tv_nsec;
    return thread->counted - before;
}

static void count_time(void)
{
    long long time = 0;
    size_t able = 0;
    for (size_t i = 0; i < slots_used; i++) {
        time += take_time(&threads[i]);
        able += threads[i].can_run;
    }
    stretch.whole += time;
    stretch.serial += able <= 1 ? time : 0;
}

// Counts the time up to now, and keeps other threads from changing their state.
static void begin_change(void)
{
    REAL(pthread_mutex_lock)(&lock);
    count_time();
}

static void end_change(void)
{
    pthread_mutex_unlock(&lock);
}

static void set_can_run(bool can_run)
{
    begin_change();
    self->can_run = can_run;
    end_change();
}

static void end_stretch(bool starts_threads)
{
    fprintf(stderr, "stretch %lld %lld", stretch.serial, stretch.whole);
    for (int i = 1; i < stretch.frame_count; i++) {
        Dl_info file;
        if (dladdr(stretch.frames[i], &file) && !file.dli_sname)
            fprintf(stderr, " %tx", (char *)stretch.frames[i] - (char *)file.dli_fbase - 1);
    }
    fputc('\n', stderr);
    stretch = (struct stretch){0};
    if (starts_threads)
        stretch.frame_count = backtrace(stretch.frames, MOST_FRAMES);
    fprintf(stderr, "overhead %lld\n", take_time(self));
}

static void *run_thread(void *thread)
{
    self = thread;
    void *result = self->function(self->argument);
    begin_change();
    *self = (struct thread){0};
    end_change();
    return result;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the library's are reserved
int pthread_create(pthread_t *id, const pthread_attr_t *attributes, void *(*function)(void *),
                   void *argument)
{
    begin_change();
    if (unjoined++ == 0)
        end_stretch(true);
    struct thread *thread = threads;
    while (thread->exists)
        thread++;
    if (thread == threads + slots_used && ++slots_used == MOST_THREADS)
        abort();
    *thread = (struct thread){.exists = true, .function = function, .argument = argument};
    if (REAL(pthread_create)(id, attributes, run_thread, thread) != 0 ||
        pthread_getcpuclockid(*id, &thread->clock) != 0)
        abort();
    count_time();
    thread->can_run = true;
    end_change();
    return 0;
}

int pthread_join(pthread_t id, void **result)
{
    set_can_run(false);
    int error = REAL(pthread_join)(id, result);
    begin_change();
    self->can_run = true;
    if (--unjoined == 0)
        end_stretch(false);
    end_change();
    return error;
}

int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    if (pthread_mutex_trylock(mutex) == 0)
        return 0;
    set_can_run(false);
    int error = REAL(pthread_mutex_lock)(mutex);
    set_can_run(true);
    return error;
}

int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex)
{
    set_can_run(false);
    int error = REAL(pthread_cond_wait)(condition, mutex);
    set_can_run(true);
    return error;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

__attribute__((constructor)) static void begin_program(void)
{
    pthread_getcpuclockid(pthread_self(), &self->clock);
}

__attribute__((destructor)) static void end_program(void)
{
    begin_change();
    end_stretch(false);
    end_change();
}
