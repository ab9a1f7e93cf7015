// Evaluates a long polynomial at one point after another. The cure advances all points together.
// expect: code=dependency-chain
#include "planted.h"
#include <vector>

using Values = std::vector<double>;

HOT void evaluate(const Values &coefficients, const Values &points, Values &values)
{
#ifdef CURED
    for (double coefficient : coefficients)
        for (size_t i = 0; i < points.size(); i++)
            values[i] = values[i] * points[i] + coefficient;
#else
    for (size_t i = 0; i < points.size(); i++) {
        double value = values[i];
        for (double coefficient : coefficients)
            value = value * points[i] + coefficient; // planted
        values[i] = value;
    }
#endif
}

int main()
{
    Values coefficients(input(2000), 0.25), points(input(400), 0.5), values(points.size());
    while (another_round(coefficients.size(), coefficients.size() * points.size()))
        evaluate(coefficients, points, values);
}
