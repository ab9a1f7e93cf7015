// A selection that was counted BY_INPUT, taken apart again. The parts share its locations,
// functions and stacks, so that what is worked out about those holds for all of them.
#pragma once

#include "query/selection.h"

struct input_parts {
    size_t count;
    const struct selection *whole;
    struct tally *tallies; // by input; NULL if there is only one
    size_t *firsts;        // each input's first tally, and then their count
    struct profile profile;
    struct selection selection;
};

void input_parts_init(struct input_parts *parts, const struct selection *whole, size_t input_count);
void input_parts_deinit(struct input_parts *parts);

// Has only that input's tallies, but the series' totals are still the whole's. It lasts until the
// next call.
const struct selection *input_part(struct input_parts *parts, size_t input);
