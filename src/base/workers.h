// Runs numbered tasks on several threads.
#pragma once

#include "base/arena.h"

#include <pthread.h>

enum {
    MAX_WORKERS = 256
};

// `worker` is below the job count and no two running tasks share it, so it can index private
// state. Worker 0 is the calling thread.
typedef void worker_task(void *context, size_t task, unsigned worker);

// Starts tasks in order and returns when all have ended.
void workers_run(unsigned jobs, size_t task_count, worker_task *task, void *context);

// How to divide many small items among workers. One slice needs no other thread.
struct slicing {
    unsigned jobs;
    size_t count, slice_size;
    struct arena *arena; // takes over what the tasks allocate; NULL if they do not
};

// The items from `first` up to `end`, and an arena that only this task uses.
struct slice {
    size_t first, end;
    struct arena *arena;
};

typedef void slice_task(void *context, struct slice slice);

// Starts the slices in order and returns when all have ended.
void workers_run_slices(struct slicing slicing, slice_task *task, void *context);

// Lets tasks that run at once do one step singly and in their order. Zeroed, it is at turn 0.
struct turns {
    pthread_mutex_t lock;
    pthread_cond_t has_ended;
    size_t current;
};

// Every task must take its turn, or those after it wait for ever.
void turn_begin(struct turns *turns, size_t turn);
void turn_end(struct turns *turns);

// The processors that this process may run on.
unsigned workers_available(void);
