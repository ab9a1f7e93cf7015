// Functions that are inlined into each other, from a header.
static inline __attribute__((always_inline)) unsigned mix(unsigned value)
{
    return (value ^ value >> 7) * 2654435761U;
}

static inline __attribute__((always_inline)) unsigned mix_all(unsigned seed, unsigned rounds)
{
    for (unsigned i = 0; i < rounds; i++)
        seed = i % 3 ? mix(seed + i) : mix(seed) - i;
    return seed;
}
