// A program with one hot loop. It multiplies as many matrices as it is told, or else for a second.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    SIZE = 512
};

static float left[SIZE * SIZE], right[SIZE * SIZE], product[SIZE * SIZE];

__attribute__((noinline)) void fill(float *matrix, int n, unsigned seed)
{
    for (int i = 0; i < n * n; i++) {
        seed = seed * 1664525 + 1013904223;
        matrix[i] = (float)(seed % 1000) / 1000;
    }
}

__attribute__((noinline)) void multiply(const float *a, const float *b, float *c, int n)
{
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n; j++) {
            float sum = 0;
            for (int k = 0; k < n; k++)
                sum += a[i * n + k] * b[k * n + j];
            c[i * n + j] = sum;
        }
    }
}

int main(int word_count, char **words)
{
    unsigned rounds = 0;
    while (word_count > 1 ? rounds < strtoul(words[1], NULL, 10) : clock() < CLOCKS_PER_SEC) {
        fill(left, SIZE, rounds);
        fill(right, SIZE, ~rounds);
        multiply(left, right, product, SIZE);
        rounds++;
    }
    printf("%u products of %d x %d matrices; the last begins with %g\n", rounds, SIZE, SIZE,
           product[0]);
    return 0;
}
