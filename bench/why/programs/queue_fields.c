// Two threads each advance their own field of one struct. The cure puts padding between them.
// expect: code=false-sharing
#include "planted.h"
#include <stdatomic.h>

static _Alignas(128) struct {
    atomic_size_t produced;
#ifdef CURED
    char padding[128];
#endif
    atomic_size_t consumed;
} queue;

static size_t items;

HOT void produce(size_t count)
{
    for (size_t i = 0; i < count; i++)
        queue.produced++; // planted
}

HOT void consume(size_t count)
{
    for (size_t i = 0; i < count; i++)
        queue.consumed++; // planted
}

static void *work(void *second)
{
    (second ? consume : produce)(items);
    return NULL;
}

int main(void)
{
    items = input(5000000);
    while (another_round(items, 2 * items))
        in_two_threads(work);
}
