// Adds long runs of rows to the same group's total. The cure holds a run's total in a local.
// expect: code=memory-dependency name=totals[]
#include "planted.h"

HOT void add_by_group(double *totals, const uint8_t *groups, const float *amounts, size_t count)
{
#ifdef CURED
    for (size_t i = 0; i < count;) {
        uint8_t group = groups[i];
        double total = totals[group];
        for (; i < count && groups[i] == group; i++)
            total += amounts[i];
        totals[group] = total;
    }
#else
    for (size_t i = 0; i < count; i++)
        totals[groups[i]] += amounts[i]; // planted
#endif
}

int main(void)
{
    size_t count = input(8000);
    uint8_t *groups = ARRAY(uint8_t, count);
    for (size_t i = 0; i < count; i++)
        groups[i] = (uint8_t)(i / 1000);
    const float *amounts = random_floats(count);
    double *totals = ARRAY(double, 256);
    while (another_round(count, count))
        add_by_group(totals, groups, amounts, count);
}
