// Built without optimisation, so that every step of an iterator is a call. The cure optimises.
// expect: code=build-flags flags=unoptimised
#include "planted.h"
#include <vector>

HOT long sum_squares(const std::vector<int> &values)
{
    long sum = 0;
    for (int value : values)
        sum += value * value;
    return sum;
}

int main()
{
    std::vector<int> values(input(5000), 3);
    while (another_round(0, 0))
        result = sum_squares(values);
}
