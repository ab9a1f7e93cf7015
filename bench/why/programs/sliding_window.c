// Appends a byte, then reads the last four as a word. The cure keeps the word in a variable.
// expect: code=store-forwarding
#include "planted.h"

HOT size_t copy_and_count(uint8_t *out, const uint8_t *in, size_t length, uint32_t marker)
{
    size_t markers = 0;
    uint32_t window = 0;
    for (size_t i = 0; i < length; i++) {
        uint8_t byte = in[i] ^ 0x20;
        out[i + 3] = byte;
#ifdef CURED
        window = window >> 8 | (uint32_t)byte << 24;
#else
        memcpy(&window, out + i, sizeof window); // planted
#endif
        markers += window == marker;
    }
    return markers;
}

int main(void)
{
    size_t length = input(10000);
    uint8_t *in = random_bytes(length, 256), *out = ARRAY(uint8_t, length + 3);
    while (another_round(length, length))
        result = (double)copy_and_count(out, in, length, (uint32_t)input(0x0a0d0a0d));
}
