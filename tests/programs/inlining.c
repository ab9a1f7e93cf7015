// Needs no library, so that it can be built for any architecture. Goes with inlining_other.c.
#include "inlining.h"

unsigned other(unsigned count);

volatile unsigned sink;

__attribute__((cold, noinline)) static void complain(unsigned value)
{
    sink = mix(value);
}

int main(void)
{
    unsigned total = other(sink);
    for (unsigned i = 0; i < sink; i++) {
        total += mix_all(total, i);
        if (total == 7)
            complain(mix_all(i, sink));
    }
    return (int)total;
}
