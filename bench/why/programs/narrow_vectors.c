// Vectorised for the oldest x86-64. The cure builds for this CPU.
// expect: code=build-flags flags=baseline
#include "planted.h"

HOT void smooth_step(float *restrict out, const float *restrict in, size_t count)
{
    for (size_t i = 0; i < count; i++)
        out[i] = in[i] * in[i] * in[i] * (in[i] * (in[i] * 6 - 15) + 10);
}

int main(void)
{
    size_t count = input(4096);
    float *in = random_floats(count), *out = ARRAY(float, count);
    while (another_round(count, count))
        smooth_step(out, in, count);
}
