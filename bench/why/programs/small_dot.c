// Takes dot products of two dimensions, a number known only at run time. The cure fixes it.
// expect: code=short-loop
#include "planted.h"

HOT void project(int *restrict out, const int *points, const int *axis, int count, int dimensions)
{
#ifdef CURED
    dimensions = 2;
#endif
    for (int i = 0; i < count; i++) {
        int sum = 0;
        for (int d = 0; d < dimensions; d++)             // planted
            sum += points[i * dimensions + d] * axis[d]; // planted
        out[i] = sum;
    }
}

int main(void)
{
    size_t count = input(2500), dimensions = input(2);
    int *points = ARRAY(int, count *dimensions), *axis = ARRAY(int, dimensions);
    int *out = ARRAY(int, count);
    while (another_round(dimensions, count * dimensions))
        project(out, points, axis, (int)count, (int)dimensions);
}
