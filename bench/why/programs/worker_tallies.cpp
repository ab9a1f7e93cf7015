// Workers tally into small neighbouring tables with plain stores. The cure aligns the tables.
// expect: code=false-sharing name=tally.by_class[]
#include "planted.h"
#include <functional>
#include <thread>

struct Tally {
#ifdef CURED
    alignas(128)
#endif
        unsigned by_class[8];
};

HOT void classify(Tally &tally, const uint8_t *text, size_t length, size_t passes)
{
    for (size_t pass = 0; pass < passes; pass++)
        for (size_t i = 0; i < length; i++)
            tally.by_class[text[i] & 7]++; // planted
}

int main()
{
    alignas(128) static Tally tallies[2];
    size_t length = input(20000), passes = input(1500);
    const uint8_t *text = random_bytes(length, 256);
    while (another_round(length, 2 * length * passes)) {
        std::thread other(classify, std::ref(tallies[1]), text, length, passes);
        classify(tallies[0], text, length, passes);
        other.join();
    }
}
