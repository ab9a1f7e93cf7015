#include "base/workers.h"

#include <sched.h>
#include <stdatomic.h>

struct crew {
    worker_task *task;
    void *context;
    size_t task_count;
    atomic_size_t next_task;
    atomic_uint next_worker;
};

static void work(struct crew *crew, unsigned worker)
{
    for (size_t task; (task = atomic_fetch_add(&crew->next_task, 1)) < crew->task_count;)
        crew->task(crew->context, task, worker);
}

static void *join_crew(void *argument)
{
    struct crew *crew = argument;
    work(crew, atomic_fetch_add(&crew->next_worker, 1));
    return NULL;
}

void workers_run(unsigned jobs, size_t task_count, worker_task *task, void *context)
{
    struct crew crew = {
        .task = task, .context = context, .task_count = task_count, .next_worker = 1};
    size_t wanted = MINIMUM(MINIMUM(jobs, MAX_WORKERS), task_count);
    pthread_t threads[MAX_WORKERS];
    size_t started = 0;
    while (started + 1 < wanted && pthread_create(&threads[started], NULL, join_crew, &crew) == 0)
        started++;
    work(&crew, 0);
    while (started > 0)
        pthread_join(threads[--started], NULL);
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
    cpu_set_t allowed;
    int count = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    return MINIMUM(count, MAX_WORKERS);
}
