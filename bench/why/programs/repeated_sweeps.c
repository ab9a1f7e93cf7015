// Sweeps arrays that outgrow the caches several times. The cure finishes one block at a time.
// expect: code=streaming stride=8
#include "planted.h"

HOT void advance(double *position, const double *speed, const double *drift, size_t count)
{
    for (size_t i = 0; i < count; i++)
        position[i] += speed[i] + drift[i]; // planted
}

int main(void)
{
    size_t count = input(6000000), steps = input(40);
#ifdef CURED
    size_t block = input(1000);
#else
    size_t block = count;
#endif
    double *position = ARRAY(double, count), *speed = ARRAY(double, count);
    double *drift = ARRAY(double, count);
    while (another_round(block, count * steps))
        for (size_t start = 0; start < count; start += block)
            for (size_t step = 0; step < steps; step++)
                advance(position + start, speed + start, drift + start, block);
}
