// The registers of single samples. They can hold secrets, so only the analysis reads them.
#pragma once

#include "base/vector.h"
#include "isa/operands.h"

// A thread's general registers just before the instruction at `location`. For a sample in the
// kernel, that is where the thread left its own code.
struct register_sample {
    uint64_t time, period;
    runtime_address address;
    uint32_t location;
    int32_t pid, tid, cpu;
    uint16_t event;
    uint32_t known;                            // a register_bit for each that was recorded
    uint64_t registers[GENERAL_REGISTERS + 1]; // by their numbers
};

enum {
    MOST_REGISTER_SAMPLES = 1 << 15,
    REGISTER_WINDOW_BITS = 24 // of nanoseconds
};

// Of a long recording, only the samples in some windows of time are kept. So neighbours in time
// stay together, within a thread and across threads.
struct register_samples {
    struct register_sample *items; // by thread, then time
    size_t count, capacity;
    unsigned halvings; // of the number of windows
};

static inline uint64_t register_sample_window(const struct register_sample *sample)
{
    return sample->time >> REGISTER_WINDOW_BITS;
}
