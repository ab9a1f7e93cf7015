#include "format/perf/generic_events.h"

#include "base/text.h"
#include "format/perf/abi.h"

// A cache event's number has a byte each for the cache, the operation and whether it missed.
#define CACHE_EVENTS(cache, number)                                                                \
    {cache "-loads", TYPE_CACHE, (number)},                                                        \
        {cache "-load-misses", TYPE_CACHE, (number) | 0x10000},                                    \
        {cache "-stores", TYPE_CACHE, (number) | 0x100},                                           \
        {cache "-store-misses", TYPE_CACHE, (number) | 0x10100},                                   \
        {cache "-prefetches", TYPE_CACHE, (number) | 0x200},                                       \
        {cache "-prefetch-misses", TYPE_CACHE, (number) | 0x10200},

static const struct perf_generic_event generic_events[] = {
    // clang-format off
    {"cycles", TYPE_HARDWARE, 0},
    {"instructions", TYPE_HARDWARE, 1},
    {"cache-references", TYPE_HARDWARE, 2},
    {"cache-misses", TYPE_HARDWARE, 3},
    {"branches", TYPE_HARDWARE, 4},
    {"branch-misses", TYPE_HARDWARE, 5},
    {"bus-cycles", TYPE_HARDWARE, 6},
    {"stalled-cycles-frontend", TYPE_HARDWARE, 7},
    {"stalled-cycles-backend", TYPE_HARDWARE, 8},
    {"ref-cycles", TYPE_HARDWARE, 9},
    {"cpu-clock", TYPE_SOFTWARE, 0},
    {"task-clock", TYPE_SOFTWARE, 1},
    {"page-faults", TYPE_SOFTWARE, 2},
    {"context-switches", TYPE_SOFTWARE, 3},
    {"cpu-migrations", TYPE_SOFTWARE, 4},
    {"minor-faults", TYPE_SOFTWARE, 5},
    {"major-faults", TYPE_SOFTWARE, 6},
    {"alignment-faults", TYPE_SOFTWARE, 7},
    {"emulation-faults", TYPE_SOFTWARE, 8},
    {"dummy", TYPE_SOFTWARE, 9},
    CACHE_EVENTS("L1-dcache", 0)
    CACHE_EVENTS("L1-icache", 1)
    CACHE_EVENTS("LLC", 2)
    CACHE_EVENTS("dTLB", 3)
    CACHE_EVENTS("iTLB", 4)
    CACHE_EVENTS("branch", 5)
    CACHE_EVENTS("node", 6)

    // Other names for some of the above.
    {.name = "cpu-cycles", .type = TYPE_HARDWARE, .config = 0},
    {"branch-instructions", TYPE_HARDWARE, 4},
    {"idle-cycles-frontend", TYPE_HARDWARE, 7},
    {"idle-cycles-backend", TYPE_HARDWARE, 8},
    {"faults", TYPE_SOFTWARE, 2},
    {"cs", TYPE_SOFTWARE, 3},
    {"migrations", TYPE_SOFTWARE, 4},
    // clang-format on
};

const char *perf_generic_event_name(uint32_t type, uint64_t config)
{
    for (size_t i = 0; i < ARRAY_LENGTH(generic_events); i++) {
        if (generic_events[i].type == type && generic_events[i].config == config)
            return generic_events[i].name;
    }
    return NULL;
}

struct perf_generic_event perf_nearest_generic_event(const char *name)
{
    const struct perf_generic_event *nearest = generic_events;
    for (size_t i = 0; i < ARRAY_LENGTH(generic_events); i++) {
        if (text_distance(name, generic_events[i].name) < text_distance(name, nearest->name))
            nearest = &generic_events[i];
    }
    return *nearest;
}
