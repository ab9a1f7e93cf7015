// Keeps a number in its registers that is nowhere in its file, while a loop walks down a column.
#include <stdint.h>
#include <stdio.h>
#include <time.h>

enum {
    SIZE = 512
};

static volatile uint64_t seed = 3;
uint64_t matrix[SIZE][SIZE];

__attribute__((noinline)) uint64_t mix(uint64_t secret, int column)
{
    uint64_t sum = 0;
    for (int row = 0; row < SIZE; row++)
        sum += matrix[row][column] ^ secret;
    return sum;
}

int main(void)
{
    uint64_t secret = seed * 0x1f3d5b79a2c4e687;
    while (clock() < CLOCKS_PER_SEC / 10) {
        for (int column = 0; column < SIZE; column++)
            matrix[0][column] = mix(secret, column) & 1;
    }
    printf("%ju\n", (uintmax_t)secret);
    return 0;
}
