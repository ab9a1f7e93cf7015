// Changes one part of a key, then reads the whole. The cure changes the whole word.
// expect: code=store-forwarding name=key.whole
#include "planted.h"

union key {
    uint16_t parts[4];
    uint64_t whole;
};

HOT uint64_t apply_edits(const uint8_t *edits, size_t count)
{
    union key key = {.whole = 0};
    uint64_t checksum = 0;
    for (size_t i = 0; i < count; i++) {
#ifdef CURED
        unsigned shift = edits[i] % 4 * 16;
        key.whole = (key.whole & ~((uint64_t)0xffff << shift)) | (uint64_t)edits[i] << shift;
#else
        key.parts[edits[i] % 4] = edits[i];
#endif
        checksum += key.whole; // planted
    }
    return checksum;
}

int main(void)
{
    size_t count = input(10000);
    const uint8_t *edits = random_bytes(count, 256);
    while (another_round(count, count))
        result = (double)apply_edits(edits, count);
}
