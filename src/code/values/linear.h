// A constant plus multiples of a few values, such as `base + 4 * i - 8`. Arithmetic wraps around.
#pragma once

#include "base/common.h"

enum {
    MOST_TERMS = 6
};

// A zeroed form is the number zero.
struct linear {
    int64_t constant;
    uint32_t count;
    uint32_t values[MOST_TERMS]; // ascending
    int64_t factors[MOST_TERMS]; // none is zero
};

static inline int64_t wrapping_add(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

static inline int64_t wrapping_multiply(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a * (uint64_t)b);
}

static inline struct linear linear_of(uint32_t value)
{
    return (struct linear){.count = 1, .values = {value}, .factors = {1}};
}

// Adds `factor` times `more`. False, with `sum` unchanged, if that has too many terms.
bool linear_add(struct linear *sum, const struct linear *more, int64_t factor);

// Zero if the value is not in it.
int64_t linear_factor(const struct linear *form, uint32_t value);

// Whether `a - b` is a constant, and which.
bool linear_distance(const struct linear *a, const struct linear *b, int64_t *distance);

static inline bool linear_equals(const struct linear *a, const struct linear *b)
{
    int64_t distance = 0;
    return linear_distance(a, b, &distance) && distance == 0;
}
