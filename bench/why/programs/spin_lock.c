// Two threads spin for the lock of one pool. The cure gives each a pool.
// expect: code=contention name=pool->locked
#include "planted.h"
#include <stdatomic.h>

static struct pool {
    _Alignas(128) atomic_int locked;
    size_t taken;
} pools[2];

static size_t requests;

HOT void take_all(struct pool *pool, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        while (atomic_exchange_explicit(&pool->locked, 1, memory_order_acquire)) // planted
            continue;
        pool->taken += i;
        atomic_store_explicit(&pool->locked, 0, memory_order_release);
    }
}

static void *work(void *second)
{
#ifndef CURED
    second = NULL;
#endif
    take_all(&pools[second != NULL], requests);
    return NULL;
}

int main(void)
{
    requests = input(4000000);
    while (another_round(0, 0))
        in_two_threads(work);
}
