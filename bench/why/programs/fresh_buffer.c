// Allocates a large buffer for every frame. The cure keeps one.
// expect: code=page-faults name=frame[]
#include "planted.h"

HOT void render(uint64_t *frame, size_t count)
{
    for (size_t i = 0; i < count; i++)
        frame[i] = i * 3; // planted
}

int main(void)
{
    size_t count = input(5000000);
#ifdef CURED
    uint64_t *frame = ARRAY(uint64_t, count);
#endif
    while (another_round(count, 0)) {
#ifndef CURED
        uint64_t *frame = malloc(count * sizeof *frame);
        if (!frame)
            abort();
#endif
        render(frame, count);
        result = (double)frame[input(1)];
#ifndef CURED
        free(frame);
#endif
    }
}
