// Built without optimisation. The cure optimises.
// expect: code=build-flags flags=unoptimised
#include "planted.h"

HOT void blur(uint8_t *out, const uint8_t *in, size_t count)
{
    for (size_t i = 0; i < count; i++)
        out[i] = (uint8_t)((in[i] + 2 * in[i + 1] + in[i + 2]) >> 2);
}

int main(void)
{
    size_t count = input(10000);
    uint8_t *in = random_bytes(count + 2, 256), *out = ARRAY(uint8_t, count);
    while (another_round(count, count))
        blur(out, in, count);
}
