#include "code/values/linear.h"

#include <string.h>

bool linear_add(struct linear *sum, const struct linear *more, int64_t factor)
{
    struct linear result = {
        .constant = wrapping_add(sum->constant, wrapping_multiply(more->constant, factor))};
    for (uint32_t i = 0, j = 0; i < sum->count || j < more->count;) {
        uint32_t left = i < sum->count ? sum->values[i] : NO_ID;
        uint32_t right = j < more->count ? more->values[j] : NO_ID;
        int64_t total = left <= right ? sum->factors[i++] : 0;
        if (right <= left)
            total = wrapping_add(total, wrapping_multiply(more->factors[j++], factor));
        if (!total)
            continue;
        if (result.count == MOST_TERMS)
            return false;
        result.values[result.count] = MINIMUM(left, right);
        result.factors[result.count++] = total;
    }
    *sum = result;
    return true;
}

int64_t linear_factor(const struct linear *form, uint32_t value)
{
    for (uint32_t i = 0; i < form->count; i++) {
        if (form->values[i] == value)
            return form->factors[i];
    }
    return 0;
}

bool linear_distance(const struct linear *a, const struct linear *b, int64_t *distance)
{
    *distance = wrapping_add(a->constant, wrapping_multiply(b->constant, -1));
    return a->count == b->count && !memcmp(a->values, b->values, a->count * sizeof *a->values) &&
           !memcmp(a->factors, b->factors, a->count * sizeof *a->factors);
}
