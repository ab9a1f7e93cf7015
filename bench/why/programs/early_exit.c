// Checks bytes one by one, to leave at the first bad one. The cure checks them all.
// expect: code=not-vectorised stride=1 name=text[]
#include "planted.h"

HOT bool is_ascii(const uint8_t *text, size_t length)
{
    uint8_t bits = 0;
    for (size_t i = 0; i < length; i++) // planted
#ifdef CURED
        bits |= text[i];
#else
        if (text[i] >= 0x80) // planted
            return false;
#endif
    return bits < 0x80;
}

int main(void)
{
    size_t length = input(20000);
    const uint8_t *text = random_bytes(length, 128);
    while (another_round(length, length))
        result = is_ascii(text, length);
}
