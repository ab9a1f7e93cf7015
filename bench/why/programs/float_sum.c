// Adds floats to one sum. The cure keeps many sums.
// expect: code=dependency-chain
#include "planted.h"

HOT float total(const float *values, size_t count)
{
    float sum = 0;
#ifdef CURED
    float sums[128] = {0};
    for (size_t i = 0; i < count; i += 128)
        for (size_t lane = 0; lane < 128; lane++)
            sums[lane] += values[i + lane];
    values = sums;
    count = 128;
#endif
    for (size_t i = 0; i < count; i++)
        sum += values[i]; // planted
    return sum;
}

int main(void)
{
    size_t count = input(10240);
    const float *values = random_floats(count);
    while (another_round(count, count))
        result = total(values, count);
}
