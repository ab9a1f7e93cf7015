#include "record/drainer.h"

#include "base/clock.h"

enum {
    WATCH_INTERVAL = 15 * MILLISECOND,           // longer than a round of the recorder
    WATCH_INTERVAL_FOR_COPIES = 4 * MILLISECOND, // they fill a buffer within a few rounds
    LARGEST_BACKLOG = 256 << 20 // beyond it the kernel drops records, and counts them
};

static void *watch(void *argument)
{
    struct drainer *drainer = argument;
    pthread_mutex_lock(&drainer->lock);
    while (!drainer->is_stopping) {
        drainer->was_asked = false;
        uint64_t then = monotonic_time() +
                        (drainer->sampler->copy_size ? WATCH_INTERVAL_FOR_COPIES : WATCH_INTERVAL);
        pthread_cond_clockwait(&drainer->stopping, &drainer->lock, CLOCK_MONOTONIC,
                               &(struct timespec){(time_t)(then / SECOND), (long)(then % SECOND)});
        if (!drainer->was_asked && drainer->backlog.count < LARGEST_BACKLOG)
            sampler_drain(drainer->sampler, &drainer->backlog);
    }
    pthread_mutex_unlock(&drainer->lock);
    return NULL;
}

void drainer_init(struct drainer *drainer, struct sampler *sampler)
{
    *drainer = (struct drainer){.sampler = sampler,
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .stopping = PTHREAD_COND_INITIALIZER};
    drainer->has_thread = pthread_create(&drainer->thread, NULL, watch, drainer) == 0;
}

void drainer_deinit(struct drainer *drainer)
{
    if (!drainer->has_thread)
        return;
    pthread_mutex_lock(&drainer->lock);
    drainer->is_stopping = true;
    pthread_cond_signal(&drainer->stopping);
    pthread_mutex_unlock(&drainer->lock);
    pthread_join(drainer->thread, NULL);
    buffer_deinit(&drainer->backlog);
}

void drainer_take(struct drainer *drainer, struct buffer *records)
{
    pthread_mutex_lock(&drainer->lock);
    SCOPED_BUFFER struct buffer backlog = drainer->backlog;
    drainer->backlog = (struct buffer){0};
    drainer->was_asked = true;
    // A backlog is long, and is copied on without the lock.
    sampler_drain(drainer->sampler, backlog.count ? &backlog : records);
    pthread_mutex_unlock(&drainer->lock);
    buffer_add(records, backlog.items, backlog.count);
}
