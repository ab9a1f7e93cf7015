// Templates, methods, lambdas and a local class, inlined from the standard library and into it.
#include <algorithm>
#include <vector>

namespace shapes
{
struct Counter {
    int total = 0;
    int add(int value);
};

inline int Counter::add(int value)
{
    return total += value * value;
}
} // namespace shapes

int main(int count, char **)
{
    struct Local {
        __attribute__((noinline)) static int twice(int value)
        {
            return shapes::Counter{value}.add(value);
        }
    };
    std::vector<int> values;
    shapes::Counter counter;
    for (int i = 0; i < count * 100; i++)
        values.push_back(counter.add(Local::twice(i)));
    std::sort(values.begin(), values.end(), [count](int a, int b) { return a % count < b; });
    return values[count];
}
