// Writes an image column by column, from the bottom up. The cure goes row by row.
// expect: code=strided-access stride=-8192 name=pixels[]
#include "planted.h"

HOT void draw_gradient(uint32_t *pixels, int width, int height)
{
#ifdef CURED
    for (int y = height - 1; y >= 0; y--)
        for (int x = 0; x < width; x++)
#else
    for (int x = 0; x < width; x++)
        for (int y = height - 1; y >= 0; y--)
#endif
            pixels[y * width + x] = (uint32_t)(x << 8 | y); // planted
}

int main(void)
{
    size_t width = input(2048), height = input(600);
    uint32_t *pixels = ARRAY(uint32_t, width * height);
    while (another_round(height, width * height))
        draw_gradient(pixels, (int)width, (int)height);
}
