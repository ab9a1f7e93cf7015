// Searches a std::list that sorting has relinked. The cure is a std::vector.
// expect: code=pointer-chase
#include "planted.h"
#include <list>
#include <vector>

#ifdef CURED
using Scores = std::vector<unsigned>;
#else
using Scores = std::list<unsigned>;
#endif

HOT size_t count_above(const Scores &scores, unsigned limit)
{
    size_t count = 0;
    for (unsigned score : scores) // planted
        count += score > limit;   // planted
    return count;
}

int main()
{
    size_t count = input(100000);
    const uint32_t *values = permutation(count);
    Scores scores(values, values + count);
#ifndef CURED
    scores.sort();
#endif
    while (another_round(count, count))
        result = count_above(scores, count / 2);
}
