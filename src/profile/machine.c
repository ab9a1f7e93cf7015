#include "profile/machine.h"

#include <string.h>

// Two measurements of one clock differ by less.
static const double clock_tolerance = 1.1;

struct machine machine_in_common(struct machine a, struct machine b)
{
    struct machine common = {.line_size = a.line_size == b.line_size ? a.line_size : 0,
                             .vector_size = a.vector_size == b.vector_size ? a.vector_size : 0};
    if (memcmp(a.cache_sizes, b.cache_sizes, sizeof a.cache_sizes) == 0)
        memcpy(common.cache_sizes, a.cache_sizes, sizeof a.cache_sizes);
    double faster = MAXIMUM(a.cycles_per_ns, b.cycles_per_ns);
    if (faster <= clock_tolerance * MINIMUM(a.cycles_per_ns, b.cycles_per_ns))
        common.cycles_per_ns = faster;
    return common;
}

uint64_t machine_last_cache(const struct machine *machine)
{
    uint64_t largest = 0;
    for (size_t level = 0; level < CACHE_LEVELS; level++)
        largest = MAXIMUM(largest, machine->cache_sizes[level]);
    return largest;
}
