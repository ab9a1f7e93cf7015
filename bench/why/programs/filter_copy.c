// Copies the values that pass a test, which half do. The cure always stores.
// expect: code=unpredictable-branch
#include "planted.h"

HOT size_t keep_bright(uint8_t *kept, const uint8_t *values, size_t count, uint8_t limit)
{
    size_t length = 0;
    for (size_t i = 0; i < count; i++) {
#ifdef CURED
        kept[length] = values[i];
        length += values[i] >= limit;
#else
        if (values[i] >= limit) // planted
            kept[length++] = values[i];
#endif
    }
    return length;
}

int main(void)
{
    size_t count = input(400000);
    uint8_t *values = random_bytes(count, 256), *kept = ARRAY(uint8_t, count);
    while (another_round(count, count))
        result = (double)keep_bright(kept, values, count, (uint8_t)input(128));
}
