// Spends its time in many loops of templates, whose names are long.
#include <algorithm>
#include <vector>

int main()
{
    std::vector<unsigned> numbers(100000);
    unsigned state = 1;
    volatile long found = 0;
    for (int round = 0; round < 8; round++) {
        for (auto &number : numbers)
            number = state = state * 1664525 + 1013904223;
        std::sort(numbers.begin(), numbers.end(),
                  [](unsigned left, unsigned right) { return left > right; });
        for (unsigned wanted = 0; wanted < 50; wanted++)
            found = found + std::count(numbers.begin(), numbers.end(), wanted);
    }
    return found < 0;
}
