// Takes the fingerprints of sampled ELF files and copies them to the cache. A thread of its own
// does that at once: the recording does not wait, and a file is safe before its next build
// overwrites it.
#pragma once

#include "base/vector.h"
#include "format/fingerprint.h"
#include "record/backing_file.h"

#include <pthread.h>
#include <stdatomic.h>

// The keeper's alone from keeper_add until `is_done`. It closes the descriptors.
struct keeper_job {
    const char *path;
    struct backing_file file;
    int debug_file; // from a container, or -1

    struct fingerprint fingerprint; // only a stamp if the file changed meanwhile
    int failure;                    // the errno of writing to the cache
    atomic_bool is_done;
};

// A zeroed one is idle.
struct keeper {
    char *cache; // NULL if nothing is to be kept
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t has_news;
    VECTOR(struct keeper_job *) jobs;
    bool has_thread, is_ending;
};

void keeper_add(struct keeper *keeper, struct keeper_job *job);

// Returns when all jobs are done. No more may be added.
void keeper_finish(struct keeper *keeper);

void keeper_deinit(struct keeper *keeper);
