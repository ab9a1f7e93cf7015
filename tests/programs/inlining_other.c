#include "inlining.h"

extern volatile unsigned sink;

#define FOUR_TIMES(statement) statement statement statement statement

// A linker that discards this leaves its lines at address 0, from where they reach over real code.
void unused(void)
{
    FOUR_TIMES(FOUR_TIMES(FOUR_TIMES(FOUR_TIMES(sink = mix(sink) + mix(sink);))))
}

unsigned other(unsigned count)
{
    return mix_all(sink, count) + mix(count);
}
