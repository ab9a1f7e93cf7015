// Control flow that Callgrind describes otherwise than the processor does. With an argument it has
// the breakpoints of follow_program.
#include <stdlib.h>

#define KEPT __attribute__((noipa))

volatile int sink;
char bytes[64];

KEPT int twice(int value)
{
    return 2 * value;
}

KEPT int negate(int value)
{
    return -value;
}

KEPT __attribute__((cold)) void complain(void)
{
    sink = 0;
}

// A jump table, and a cold part.
KEPT int choose(int value)
{
    switch (value % 7) {
    case 0: return twice(value) + 1;
    case 1: return 17 * value;
    case 2: return value ^ 5;
    case 3: return negate(value) * 2;
    case 4: return value / 3;
    case 5: complain(); return sink;
    default: return 0;
    }
}

// Tail calls, one of them through a stub.
KEPT int leap(int value)
{
    return value % 3 ? twice(value) : rand();
}

KEPT void clear(char *at, long size)
{
    __asm__ volatile("rep stosb" : "+D"(at), "+c"(size) : "a"(0) : "memory");
}

KEPT int descend(int depth)
{
    return depth < 2 ? 1 : descend(depth - 1) * descend(depth - 2) + 1;
}

int (*volatile targets[])(int) = {twice, negate};

KEPT void rounds(int count)
{
    for (int i = 0; i < count; i++) {
        sink = targets[i % 4 == 0](i) + choose(i) + leap(i) + (int)random();
        clear(bytes, i % 5);
        __sync_fetch_and_add(&sink, descend(i % 6));
    }
}

int main(int count, char **arguments)
{
    (void)arguments;
    if (count > 1)
        __asm__ volatile("int3");
    rounds(50);
    if (count > 1)
        __asm__ volatile("int3");
    return 0;
}
