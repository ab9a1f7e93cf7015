// Stores only under a condition, which is almost never met. The cure always stores.
// expect: code=not-vectorised stride=2 name=samples[]
#include "planted.h"

HOT void clip(short *samples, size_t count, short limit)
{
    for (size_t i = 0; i < count; i++) // planted
#ifdef CURED
        samples[i] = (short)(samples[i] > limit ? limit : samples[i]);
#else
        if (samples[i] > limit) // planted
            samples[i] = limit;
#endif
}

int main(void)
{
    size_t count = input(12000);
    short *samples = ARRAY(short, count);
    while (another_round(count, count))
        clip(samples, count, (short)input(30000));
}
