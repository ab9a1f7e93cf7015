#include "profile/counting/thread_cache.h"

#include <stdio.h>

// What perf calls a thread that no record names.
static const char *made_up_name(int32_t tid, struct string_pool *strings)
{
    char name[sizeof ":-2147483648"];
    snprintf(name, sizeof name, ":%d", tid);
    return tid == 0 ? "swapper" : string_pool_add_string(strings, name);
}

void thread_cache_fill(struct thread_cache *cache, struct cached_thread *thread,
                       const struct timeline *timeline, const struct sample *sample)
{
    struct thread_state state = timeline_thread(timeline, sample->pid, sample->tid, sample->moment);
    if (!state.name)
        state.name = made_up_name(sample->tid, &cache->made_up_names);
    bool is_taken = filter_takes_thread(cache->filter, sample, state.name);
    *thread = (struct cached_thread){.timeline = timeline,
                                     .pid = sample->pid,
                                     .tid = sample->tid,
                                     .cpu = sample->cpu,
                                     .event = sample->event,
                                     .state = state,
                                     .is_taken = is_taken,
                                     .source = NO_ID};
}

void thread_cache_deinit(struct thread_cache *cache)
{
    string_pool_deinit(&cache->made_up_names);
}
