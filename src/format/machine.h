// What bounds the speed of code on the machine that was recorded.
#pragma once

#include "base/common.h"

enum {
    CACHE_LEVELS = 3
};

// Each is zero if unknown. Where cores differ, it is the largest.
struct machine {
    uint64_t cache_sizes[CACHE_LEVELS]; // of one cache for data at each level, in bytes
    uint32_t line_size;
    uint32_t vector_size; // in bytes: 16 for SSE, 32 for AVX2, 64 for AVX-512
    double cycles_per_ns; // measured by the recorder, on its own core
};
