// Looks up prices in a large table, in no order. The cure has the ids sorted.
// expect: code=scattered-access name=prices[]
#include "planted.h"

HOT long total_price(const long *prices, const uint32_t *ids, size_t count)
{
    long total = 0;
    for (size_t i = 0; i < count; i++)
        total += prices[ids[i]]; // planted
    return total;
}

int main(void)
{
    size_t count = input(4000000), products = 4 * count;
    long *prices = ARRAY(long, products);
    uint32_t *ids = ARRAY(uint32_t, count);
    for (size_t i = 0; i < count; i++)
#ifdef CURED
        ids[i] = (uint32_t)(4 * i) + random_below(4);
#else
        ids[i] = random_below(products);
#endif
    while (another_round(count, count))
        result = (double)total_price(prices, ids, count);
}
