// Takes the fingerprints of sampled ELF files and copies them to the cache. A thread of its own
// does that at once: the recording does not wait, and a file is safe before its next build
// overwrites it.
#pragma once

#include "base/vector.h"
#include "format/fingerprint.h"
#include "record/backing_file.h"

#include <pthread.h>
#include <stdatomic.h>

// The cache writer's alone from cache_writer_add until `is_done`. It closes the descriptors.
struct cache_job {
    const char *path;
    struct backing_file file;
    int debug_file; // from a container, or -1

    struct fingerprint fingerprint; // only a stamp if the file changed meanwhile
    int failure;                    // the errno of writing to the cache
    atomic_bool is_done;
};

// A zeroed one is idle.
struct cache_writer {
    char *cache; // NULL if nothing is to be kept
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t has_news;
    VECTOR(struct cache_job *) jobs;
    bool has_thread, is_ending;
};

void cache_writer_add(struct cache_writer *writer, struct cache_job *job);

// Returns when all jobs are done. No more may be added.
void cache_writer_finish(struct cache_writer *writer);

void cache_writer_deinit(struct cache_writer *writer);
