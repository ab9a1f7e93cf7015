// Usage: adjustable UNITS [PERCENT]
// Works in proportion to UNITS, so that a regression is known. Each run does up to PERCENT more or
// less, at random.
#include <stdint.h>
#include <stdlib.h>
#include <sys/random.h>

enum {
    TABLE_SIZE = 1 << 14,
    STEPS_PER_UNIT = 40000
};

static uint32_t table[TABLE_SIZE];

__attribute__((noinline)) static uint32_t mix(uint32_t state)
{
    for (int step = 0; step < STEPS_PER_UNIT; step++) {
        state = state * 1664525 + 1013904223 + table[state % TABLE_SIZE];
        table[step % TABLE_SIZE] = state >> 7;
    }
    return state;
}

int main(int word_count, char **words)
{
    int16_t chance = 0;
    if (word_count < 2 || getrandom(&chance, sizeof chance, 0) < 0)
        return EXIT_FAILURE;
    double spread = word_count > 2 ? strtod(words[2], NULL) / 100 : 0;
    volatile uint32_t state = 1;
    for (long units = (long)(strtod(words[1], NULL) * (1 + spread * chance / INT16_MAX)); units > 0;
         units--)
        state = mix(state);
    return EXIT_SUCCESS;
}
