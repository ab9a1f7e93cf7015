// Runs numbered tasks on several threads.
#pragma once

#include "base/common.h"

enum {
    MAX_WORKERS = 256
};

// `worker` is below the job count and no two running tasks share it, so it can index private
// state. Worker 0 is the calling thread.
typedef void worker_task(void *context, size_t task, unsigned worker);

// Starts tasks in order and returns when all have ended.
void workers_run(unsigned jobs, size_t task_count, worker_task *task, void *context);

// The processors that this process may run on.
unsigned workers_available(void);
