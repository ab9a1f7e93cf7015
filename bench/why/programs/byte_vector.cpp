// Writes bytes that may alias the vector's own pointers. The cure reads those once.
// expect: code=not-vectorised
#include "planted.h"
#include <vector>

HOT void brighten(std::vector<uint8_t> &pixels, uint8_t amount)
{
#ifdef CURED
    for (uint8_t &pixel : pixels)
        pixel += amount;
#else
    for (size_t i = 0; i < pixels.size(); i++) // planted
        pixels[i] += amount;                   // planted
#endif
}

int main()
{
    std::vector<uint8_t> pixels(input(16000));
    while (another_round(pixels.size(), pixels.size()))
        brighten(pixels, input(3));
}
