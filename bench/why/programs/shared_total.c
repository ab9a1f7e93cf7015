// Two threads add to one atomic total. The cure gives each its own.
// expect: code=contention name=total->bytes
#include "planted.h"
#include <stdatomic.h>

static struct total {
    _Alignas(128) atomic_size_t bytes;
} totals[2];

static size_t packets;

HOT void account(struct total *total, size_t count)
{
    for (size_t i = 0; i < count; i++)
        total->bytes += i & 1023; // planted
}

static void *work(void *second)
{
#ifndef CURED
    second = NULL;
#endif
    account(&totals[second != NULL], packets);
    return NULL;
}

int main(void)
{
    packets = input(5000000);
    while (another_round(packets, 2 * packets))
        in_two_threads(work);
}
