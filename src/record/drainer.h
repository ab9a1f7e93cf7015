// Empties the kernel's buffers. While the recorder is held up, by a slow disk or a large file to
// read, a thread does so in its place and keeps the records in memory.
#pragma once

#include "record/sampler.h"

#include <pthread.h>

// A zeroed one can be deinitialised.
struct drainer {
    struct sampler *sampler;
    pthread_t thread;
    bool has_thread;

    pthread_mutex_t lock; // guards the sampler's buffers and what follows
    pthread_cond_t stopping;
    bool is_stopping, was_asked;
    struct buffer backlog;
};

void drainer_init(struct drainer *drainer, struct sampler *sampler);
void drainer_deinit(struct drainer *drainer);

// Appends all records that the kernel has written since the last call.
void drainer_take(struct drainer *drainer, struct buffer *records);
