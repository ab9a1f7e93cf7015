// A pool is idle if ten or more threads rest under one stack, seldom wake, and together do not keep
// half a thread busy. In two seconds:
//
//     threads    where they wait            each wait    other time, in all
//         200    take_job, on a condition        2 s       0.01 s    idle
//          64    take_job, on a condition        1 s       2 s       one is always at work
//          64    ask_server, in read            50 ms      0.1 s     they wake often
//          64    update, on a lock               2 s       0.01 s    nobody rests on a lock
#include "ingest/perf/idle_pools.h"

#include "base/clock.h"

enum {
    SMALLEST_POOL = 10,
    LEAST_RESTING_PERCENT = 80,
    LONG_REST = 500 * MILLISECOND, // or a quarter of a recording that is shorter
};

struct rest {
    struct rest_key {
        uint64_t thread, stack;
    } key;
    uint64_t time, count;
    uint64_t overhead; // the part of the time that counts as that too
};

struct pool {
    uint64_t key; // the stack
    uint64_t threads, resting_time, rest_count, busy_time;
};

// Zero for a wait that is no way to rest.
static uint64_t resting_stack(const struct wait *wait)
{
    switch (wait->kind) {
    case WAIT_CONDITION:
    case WAIT_SLEEP:
    case WAIT_READ:
    case WAIT_POLL:
    case WAIT_ACCEPT:
    case WAIT_SIGNAL: return hash_bytes(wait->stack.bytes.data, wait->stack.bytes.size) | 1;
    default: return 0;
    }
}

// Threads that start or end all at once get in each other's way.
static bool is_overhead(const struct schedule *schedule, const struct wait *wait)
{
    if (wait->kind == WAIT_CONDITION)
        return wait->duration < (schedule->span.last - schedule->span.first) / 20;
    return wait->kind == WAIT_CPU || wait->kind == WAIT_LOCK || wait->kind == WAIT_UNSEEN ||
           wait->kind == WAIT_MEMORY || wait->kind == WAIT_FAULT;
}

static bool pool_is_idle(const struct pool *pool, uint64_t span)
{
    return pool && pool->threads >= SMALLEST_POOL && pool->busy_time < span / 2 &&
           pool->resting_time / pool->rest_count >= MINIMUM(span / 4, LONG_REST);
}

size_t find_idle_pools(struct schedule *schedule)
{
    SCOPED_MAP MAP(struct rest) rests = {0};
    SCOPED_FREE struct {
        uint64_t waiting, overhead;
    } *times = allocate(schedule->threads.count, sizeof *times);
    vector_each(wait, &schedule->waits) {
        times[wait->thread].waiting += wait->kind == WAIT_CPU ? 0 : wait->duration;
        bool is_extra = wait->kind != WAIT_CPU && is_overhead(schedule, wait);
        times[wait->thread].overhead += is_extra ? wait->duration : 0;
        uint64_t stack = resting_stack(wait);
        if (stack) {
            struct rest *rest = map_entry(&rests, (struct rest_key){wait->thread, stack});
            rest->time += wait->duration;
            rest->overhead += is_extra ? wait->duration : 0;
            rest->count++;
        }
    }

    SCOPED_MAP MAP(struct pool) pools = {0};
    vector_each(rest, &rests) {
        struct scheduled_thread *thread = &schedule->threads.items[rest->key.thread];
        uint64_t life = thread->running + times[rest->key.thread].waiting;
        if (rest->time < life / 100 * LEAST_RESTING_PERCENT)
            continue;
        thread->resting_stack = rest->key.stack;
        struct pool *pool = map_entry(&pools, rest->key.stack);
        pool->threads++;
        pool->resting_time += rest->time;
        pool->rest_count += rest->count;
        pool->busy_time += life - (rest->time - rest->overhead) - times[rest->key.thread].overhead;
    }

    size_t count = 0;
    vector_each(thread, &schedule->threads) {
        thread->is_idle = pool_is_idle(map_find(&pools, thread->resting_stack),
                                       schedule->span.last - schedule->span.first);
        count += thread->is_idle;
    }
    return count;
}

bool wait_is_idle(const struct schedule *schedule, const struct wait *wait)
{
    const struct scheduled_thread *thread = &schedule->threads.items[wait->thread];
    return thread->is_idle &&
           (is_overhead(schedule, wait) || resting_stack(wait) == thread->resting_stack);
}
