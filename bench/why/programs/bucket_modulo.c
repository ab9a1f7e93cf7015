// Picks buckets with %, by a divisor that never changes. The cure masks.
// expect: code=division
#include "planted.h"

HOT void assign_buckets(uint32_t *buckets, const uint64_t *hashes, size_t count, uint64_t size)
{
    for (size_t i = 0; i < count; i++)
#ifdef CURED
        buckets[i] = (uint32_t)(hashes[i] & (size - 1));
#else
        buckets[i] = (uint32_t)(hashes[i] % size); // planted
#endif
}

int main(void)
{
    size_t count = input(3000), size = input(1024);
    uint64_t *hashes = ARRAY(uint64_t, count);
    uint32_t *buckets = ARRAY(uint32_t, count);
    for (size_t i = 0; i < count; i++)
        hashes[i] = i * 0x9e3779b97f4a7c15u;
    while (another_round(count, count))
        assign_buckets(buckets, hashes, count, size);
}
