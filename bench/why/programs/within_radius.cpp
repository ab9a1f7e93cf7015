// Takes a square root only to compare it. The cure compares squares.
// expect: code=division
#include "planted.h"
#include <cmath>
#include <vector>

struct Point {
    double x, y;
};

HOT size_t count_within(const std::vector<Point> &points, double radius)
{
    size_t count = 0;
    for (const Point &point : points) {
        double square = point.x * point.x + point.y * point.y;
#ifdef CURED
        count += square < radius * radius;
#else
        count += std::sqrt(square) < radius; // planted
#endif
    }
    return count;
}

int main()
{
    std::vector<Point> points(input(2000));
    for (Point &point : points)
        point = {random_below(1000) * 0.1, random_below(1000) * 0.1};
    while (another_round(points.size(), points.size()))
        result = count_within(points, input(70));
}
