// cmocka with the headers that it expects, and repeatable random numbers for property tests.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

static inline uint64_t random_next(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005 + 1442695040888963407;
    return (*seed ^ *seed >> 29) * 0xbf58476d1ce4e5b9;
}

static inline uint64_t random_below(uint64_t *seed, uint64_t limit)
{
    return (random_next(seed) >> 16) % limit;
}
