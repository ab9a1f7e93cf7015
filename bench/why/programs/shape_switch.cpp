// Switches on kinds that come in no order. The cure sorts them by kind.
// expect: code=unpredictable-branch
#include "planted.h"
#include <algorithm>
#include <vector>

enum class Kind : uint8_t {
    square,
    cube,
    line,
    pair,
    triangle,
    point
};

struct Shape {
    Kind kind;
    uint8_t size;
};

HOT long total_measure(const std::vector<Shape> &shapes)
{
    long total = 0;
    for (Shape shape : shapes) {
        switch (shape.kind) { // planted
        case Kind::square: total += shape.size * shape.size; break;
        case Kind::cube: total += shape.size * shape.size * shape.size; break;
        case Kind::line: total ^= shape.size; break;
        case Kind::pair: total -= 2 * shape.size; break;
        case Kind::triangle: total += shape.size * (shape.size + 1) / 2; break;
        case Kind::point: total++; break;
        }
    }
    return total;
}

int main()
{
    std::vector<Shape> shapes(input(200000));
    for (Shape &shape : shapes)
        shape = {Kind(random_below(6)), uint8_t(random_below(100))};
#ifdef CURED
    std::sort(shapes.begin(), shapes.end(), [](Shape a, Shape b) { return a.kind < b.kind; });
#endif
    while (another_round(shapes.size(), shapes.size()))
        result = total_measure(shapes);
}
