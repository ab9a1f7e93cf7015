// A filter whose inner loop has five taps. The cure makes the long loop the inner one.
// expect: code=short-loop
#include "planted.h"
#include <vector>

using Signal = std::vector<short>;

HOT void filter(const Signal &in, const Signal &taps, Signal &out)
{
#ifdef CURED
    out.assign(out.size(), 0);
    for (size_t tap = 0; tap < taps.size(); tap++)
        for (size_t i = 0; i < out.size(); i++)
            out[i] += in[i + tap] * taps[tap];
#else
    for (size_t i = 0; i < out.size(); i++) {
        short sum = 0;
        for (size_t tap = 0; tap < taps.size(); tap++) // planted
            sum += in[i + tap] * taps[tap];            // planted
        out[i] = sum;
    }
#endif
}

int main()
{
    Signal taps(input(5), 1), out(input(6000)), in(out.size() + taps.size(), 2);
    while (another_round(taps.size(), taps.size() * out.size()))
        filter(in, taps, out);
}
