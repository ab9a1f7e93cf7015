// Does a fixed amount of work, and prints how many milliseconds of CPU time that took. Each step
// waits for the one before and none for memory, so other programs hardly change its pace.
#include <stdint.h>
#include <stdio.h>
#include <time.h>

int main(void)
{
    clock_t start = clock();
    uint64_t state = (uint64_t)start | 1;
    for (int i = 0; i < 80000000; i++)
        state = state * state + 1;
    printf("%f\n", state ? (double)(clock() - start) * 1000 / CLOCKS_PER_SEC : 0);
    return 0;
}
