#include "base/workers.h"

#include <sched.h>
#include <stdatomic.h>

enum {
    THREADS_STARTED_BY_EACH = 2
};

struct crew {
    worker_task *task;
    void *context;
    size_t task_count;
    unsigned size;
    atomic_size_t next_task;
};

struct member {
    struct crew *crew;
    unsigned worker;
    pthread_t thread;
};

// Empty if there are too many for a cpu_set_t.
static cpu_set_t allowed_cpus(void)
{
    cpu_set_t allowed = {0};
    sched_getaffinity(0, sizeof allowed, &allowed);
    return allowed;
}

// Linux often queues a new thread behind its creator while another core idles, for longer than
// most of our phases last. So it must start on another core, and is then free to move.
static bool start_elsewhere(pthread_t *thread, void *(*run)(void *), void *argument)
{
    cpu_set_t allowed = allowed_cpus(), others = allowed;
    CPU_CLR(sched_getcpu(), &others);
    bool has_others = CPU_COUNT(&others);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (has_others)
        pthread_attr_setaffinity_np(&attributes, sizeof others, &others);
    bool has_started = pthread_create(thread, &attributes, run, argument) == 0;
    if (has_started && has_others)
        pthread_setaffinity_np(*thread, sizeof allowed, &allowed);
    pthread_attr_destroy(&attributes);
    return has_started;
}

// Starting a thread takes as long as a small task. So the threads start each other, as a tree, and
// only while tasks are left.
static void *work(void *argument)
{
    const struct member *self = argument;
    struct crew *crew = self->crew;
    struct member others[THREADS_STARTED_BY_EACH];
    unsigned started = 0;
    for (; started < THREADS_STARTED_BY_EACH; started++) {
        struct member *other = &others[started];
        *other = (struct member){crew, self->worker * THREADS_STARTED_BY_EACH + started + 1};
        if (other->worker >= crew->size || crew->next_task + 1 >= crew->task_count ||
            !start_elsewhere(&other->thread, work, other))
            break;
    }
    for (size_t task; (task = atomic_fetch_add(&crew->next_task, 1)) < crew->task_count;)
        crew->task(crew->context, task, self->worker);
    while (started > 0)
        pthread_join(others[--started].thread, NULL);
    return NULL;
}

void workers_run(unsigned jobs, size_t task_count, worker_task *task, void *context)
{
    struct crew crew = {.task = task,
                        .context = context,
                        .task_count = task_count,
                        .size = MINIMUM(MINIMUM(jobs, MAX_WORKERS), task_count)};
    work(&(struct member){&crew, 0});
}

struct sliced_work {
    struct slicing slicing;
    slice_task *task;
    void *context;
    pthread_mutex_t arena_lock;
};

static void run_slice(void *context, size_t number, unsigned worker)
{
    (void)worker;
    struct sliced_work *work = context;
    const struct slicing *slicing = &work->slicing;
    size_t first = number * slicing->slice_size;
    struct arena arena = {0};
    work->task(work->context,
               (struct slice){.first = first,
                              .end = MINIMUM(first + slicing->slice_size, slicing->count),
                              .arena = &arena});
    pthread_mutex_lock(&work->arena_lock);
    arena_adopt(slicing->arena, &arena);
    pthread_mutex_unlock(&work->arena_lock);
}

void workers_run_slices(struct slicing slicing, slice_task *task, void *context)
{
    struct sliced_work work = {.slicing = slicing,
                               .task = task,
                               .context = context,
                               .arena_lock = PTHREAD_MUTEX_INITIALIZER};
    workers_run(slicing.jobs, (slicing.count + slicing.slice_size - 1) / slicing.slice_size,
                run_slice, &work);
}

void turn_begin(struct turns *turns, size_t turn)
{
    pthread_mutex_lock(&turns->lock);
    while (turns->current != turn)
        pthread_cond_wait(&turns->has_ended, &turns->lock);
    pthread_mutex_unlock(&turns->lock);
}

void turn_end(struct turns *turns)
{
    pthread_mutex_lock(&turns->lock);
    turns->current++;
    pthread_mutex_unlock(&turns->lock);
    pthread_cond_broadcast(&turns->has_ended);
}

unsigned workers_available(void)
{
    cpu_set_t allowed = allowed_cpus();
    return MINIMUM(MAXIMUM(CPU_COUNT(&allowed), 1), MAX_WORKERS);
}
