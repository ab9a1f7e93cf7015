// When samples were taken: how many of each event and image fell into each of some equal slices of
// time. It is empty unless a count was asked for it.
#pragma once

#include "base/vector.h"

enum {
    TIME_SLICES = 1024
};

struct time_span {
    uint64_t first, last; // both are included
};

struct slice_count {
    struct slice_key {
        uint32_t image;
        uint16_t event, slice;
    } key;
    uint64_t samples;
};

struct activity {
    struct time_span span;
    VECTOR(struct slice_count) counts; // in no order; several may share a key
};

static inline double slices_per_nanosecond(struct time_span span)
{
    return TIME_SLICES / ((double)(span.last - span.first) + 1);
}
