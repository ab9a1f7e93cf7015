// Accumulates through two pointers that may alias. The cure accumulates in locals.
// expect: code=memory-dependency
#include "planted.h"

HOT void moments(const float *values, size_t count, float *sum, float *squares)
{
#ifdef CURED
    float local_sum = *sum, local_squares = *squares;
    for (size_t i = 0; i < count; i++) {
        local_sum += values[i];
        local_squares += values[i] * values[i];
    }
    *sum = local_sum;
    *squares = local_squares;
#else
    for (size_t i = 0; i < count; i++) {
        *sum += values[i];                 // planted
        *squares += values[i] * values[i]; // planted
    }
#endif
}

int main(void)
{
    size_t count = input(6000);
    float *values = random_floats(count), *sums = ARRAY(float, 2);
    while (another_round(count, count))
        moments(values, count, sums, sums + input(1));
}
