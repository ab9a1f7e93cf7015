// Runs numbered tasks on several threads.
#pragma once

#include "base/arena.h"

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

// The processors that this process may run on.
unsigned workers_available(void);
