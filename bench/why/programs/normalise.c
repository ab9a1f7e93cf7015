// Divides every value by one total. The cure multiplies by its reciprocal.
// expect: code=division
#include "planted.h"

HOT void normalise(double *shares, const double *weights, int count, double total)
{
    for (int i = 0; i < count; i++)
#ifdef CURED
        shares[i] = weights[i] * (1 / total);
#else
        shares[i] = weights[i] / total; // planted
#endif
}

int main(void)
{
    size_t count = input(2048);
    double *weights = ARRAY(double, count), *shares = ARRAY(double, count);
    for (size_t i = 0; i < count; i++)
        weights[i] = 1.1 + random_below(1000);
    while (another_round(count, count))
        normalise(shares, weights, (int)count, (double)input(77777));
}
