// Counts keys in a hashed sketch. The cure is a table that fits the cache.
// expect: code=scattered-access name=counts[]
#include "planted.h"

HOT void count_keys(uint32_t *counts, size_t bits, const uint32_t *keys, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t hash = keys[i] * 0x9e3779b97f4a7c15u;
        counts[hash >> (64 - bits)]++; // planted
    }
}

int main(void)
{
#ifdef CURED
    size_t bits = input(13);
#else
    size_t bits = input(25);
#endif
    size_t count = input(1500000);
    uint32_t *counts = ARRAY(uint32_t, (size_t)1 << bits), *keys = permutation(count);
    while (another_round(count, count))
        count_keys(counts, bits, keys, count);
}
