// How long work tells whoever waits for it how far it is, and learns that they gave up.
#pragma once

#include "base/common.h"

#include <stdatomic.h>

struct progress {
    // Called often, and only on the thread that started the work.
    void (*show)(struct progress *progress, const char *activity, uint64_t done, uint64_t total);
    atomic_bool is_cancelled;
};

// `total` is zero where it is not known. Both functions accept a NULL `progress`.
static inline void progress_show(struct progress *progress, const char *activity, uint64_t done,
                                 uint64_t total)
{
    if (progress)
        progress->show(progress, activity, done, total);
}

static inline bool progress_is_cancelled(struct progress *progress)
{
    return progress && atomic_load(&progress->is_cancelled);
}
