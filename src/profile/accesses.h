// Sampled memory accesses, as `perf mem record` takes them: where each was served, and how slowly.
#pragma once

#include "base/common.h"

enum memory_level {
    LEVEL_L1,
    LEVEL_FILL_BUFFER, // missed L1, but the line was already on its way
    LEVEL_L2,
    LEVEL_L3,
    LEVEL_L4,
    LEVEL_RAM,
    LEVEL_REMOTE, // another socket's cache or memory
    LEVEL_OTHER,
    LEVEL_COUNT
};

// These take the kernel's encoding. AMD's IBS samples every kind of operation, not only accesses.
bool is_memory_access(uint64_t data_source);
enum memory_level memory_level_of(uint64_t data_source);

const char *memory_level_name(enum memory_level level);

// Several may agree in all but their figures.
struct access_tally {
    uint32_t location;
    uint16_t event, level;
    uint64_t samples;
    uint64_t timed_samples, latency; // those that have one, which stores mostly lack, and its sum
};
