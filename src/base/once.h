// Work that the first thread to need it does, while others wait. A zeroed one is not yet done.
//
//     if (once_begin(&table->once)) {
//         fill(table);
//         once_end(&table->once);
//     }
#pragma once

#include "base/common.h"

#include <pthread.h>
#include <stdatomic.h>

struct once {
    pthread_mutex_t lock; // PTHREAD_MUTEX_INITIALIZER is all zeros in glibc, musl and FreeBSD
    atomic_bool is_done;
};

static inline bool once_begin(struct once *once)
{
    if (atomic_load_explicit(&once->is_done, memory_order_acquire))
        return false;
    pthread_mutex_lock(&once->lock);
    if (!once->is_done)
        return true;
    pthread_mutex_unlock(&once->lock);
    return false;
}

static inline void once_end(struct once *once)
{
    once->is_done = true;
    pthread_mutex_unlock(&once->lock);
}
