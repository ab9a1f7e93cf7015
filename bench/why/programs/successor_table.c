// Follows a tour that is stored as each stop's successor. The cure stores the stops in order.
// expect: code=pointer-chase name=successor[]
#include "planted.h"

HOT uint32_t tour_checksum(const uint32_t *successor, const uint32_t *stops, size_t count)
{
    uint32_t checksum = 0, stop = stops[0];
    for (size_t i = 0; i < count; i++) {
#ifdef CURED
        stop = stops[i];
#else
        stop = successor[stop]; // planted
#endif
        checksum ^= stop;
    }
    return checksum;
}

int main(void)
{
    size_t count = input(1000000);
    uint32_t *stops = permutation(count), *successor = ARRAY(uint32_t, count);
    for (size_t i = 0; i < count; i++)
        successor[stops[i]] = stops[(i + 1) % count];
    while (another_round(count, count))
        result = tour_checksum(successor, stops, count);
}
