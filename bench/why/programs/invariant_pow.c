// Calls pow with the same arguments for every value. The cure calls it once.
// expect: code=repeated-call
#include "planted.h"
#include <math.h>

// The fields may alias the values, so the compiler has to call again.
struct terms {
    double rate, years;
};

HOT void discount(double *present, const double *future, size_t count, const struct terms *terms)
{
#ifdef CURED
    double factor = pow(1 + terms->rate, -terms->years);
    for (size_t i = 0; i < count; i++)
        present[i] = future[i] * factor;
#else
    for (size_t i = 0; i < count; i++)
        present[i] = future[i] * pow(1 + terms->rate, -terms->years); // planted
#endif
}

int main(void)
{
    size_t count = input(2000);
    double *present = ARRAY(double, count), *future = ARRAY(double, count);
    struct terms terms = {0.03, (double)input(15) / 2};
    while (another_round(count, count))
        discount(present, future, count, &terms);
}
