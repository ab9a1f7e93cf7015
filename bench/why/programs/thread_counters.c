// Each thread counts in its own element of an array. The cure gives each a cache line.
// expect: code=false-sharing name=counter->hits
#include "planted.h"
#include <stdatomic.h>

struct counter {
#ifdef CURED
    _Alignas(128)
#endif
        atomic_long hits;
};

static _Alignas(128) struct counter counters[2];
static size_t requests;

HOT void *serve(void *second)
{
    struct counter *counter = &counters[second != NULL];
    for (size_t i = 0, count = requests; i < count; i++)
        atomic_fetch_add_explicit(&counter->hits, 1, memory_order_relaxed); // planted
    return NULL;
}

int main(void)
{
    requests = input(5000000);
    while (another_round(requests, 2 * requests))
        in_two_threads(serve);
}
