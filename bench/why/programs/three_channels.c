// Loops over three channels, a number known only at run time. The cure is one flat loop.
// expect: code=short-loop
#include "planted.h"

HOT void blend(uint8_t *out, const uint8_t *in, size_t pixels, size_t channels)
{
#ifdef CURED
    channels *= pixels;
    pixels = 1;
#endif
    for (size_t pixel = 0; pixel < pixels; pixel++, out += channels, in += channels)
        for (size_t channel = 0; channel < channels; channel++) // planted
            out[channel] ^= in[channel];                        // planted
}

int main(void)
{
    size_t pixels = input(5000), channels = input(3);
    uint8_t *in = random_bytes(pixels * channels, 256), *out = ARRAY(uint8_t, pixels * channels);
    while (another_round(channels, pixels * channels))
        blend(out, in, pixels, channels);
}
