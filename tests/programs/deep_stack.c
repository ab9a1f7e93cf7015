// Spends its time beneath many frames: deep_stack FRAMES MILLISECONDS. Each takes FRAME_SIZE bytes.
#include "spin.h"

#include <stdlib.h>

#ifndef FRAME_SIZE
#define FRAME_SIZE 1000
#endif

__attribute__((noinline)) static void bottom(long milliseconds)
{
    spin(milliseconds);
}

// The kernel's copy stops at a page that was never touched.
__attribute__((noinline)) static int descend(int frames, long milliseconds)
{
    volatile char frame[FRAME_SIZE];
    for (int i = 0; i < FRAME_SIZE; i++)
        frame[i] = 1;
    if (frames > 1)
        descend(frames - 1, milliseconds);
    else
        bottom(milliseconds);
    return frame[0];
}

int main(int argc, char **argv)
{
    return argc < 3 || !descend(atoi(argv[1]), atol(argv[2]));
}
