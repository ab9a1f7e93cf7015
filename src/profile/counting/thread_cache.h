// What samples of one thread, CPU and event have in common, for as long as that lasts. Each worker
// has its own cache.
#pragma once

#include "profile/counting/filter.h"
#include "profile/spaces/timeline.h"

enum {
    THREAD_CACHE_BITS = 6
};

struct cached_thread {
    const struct timeline *timeline;
    int32_t pid, tid, cpu;
    uint32_t event;
    struct thread_state state; // has a name, if only a made-up one
    bool is_taken;             // by the filter, whatever that says of times
    uint32_t source;           // for a counter to fill in; NO_ID until then
    uint32_t interval;         // that the source is of
};

// Zeroed apart from its filter, it is empty.
struct thread_cache {
    const struct sample_filter *filter;
    struct string_pool made_up_names;
    struct cached_thread threads[1 << THREAD_CACHE_BITS];
};

void thread_cache_fill(struct thread_cache *cache, struct cached_thread *thread,
                       const struct timeline *timeline, const struct sample *sample);

// Valid until the next call. The name lasts as long as the cache.
static ALWAYS_INLINE struct cached_thread *thread_cache_find(struct thread_cache *cache,
                                                             const struct timeline *timeline,
                                                             const struct sample *sample)
{
    uint32_t slot = sample->tid + 7U * sample->cpu + 13U * sample->event;
    struct cached_thread *thread = &cache->threads[slot % ARRAY_LENGTH(cache->threads)];
    if (UNLIKELY(thread->timeline != timeline || thread->pid != sample->pid ||
                 thread->tid != sample->tid || thread->cpu != sample->cpu ||
                 thread->event != sample->event || sample->moment < thread->state.first_moment ||
                 sample->moment > thread->state.last_moment))
        thread_cache_fill(cache, thread, timeline, sample);
    return thread;
}

void thread_cache_deinit(struct thread_cache *cache);
