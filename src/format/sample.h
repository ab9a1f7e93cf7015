// One sample, whichever format it came from.
#pragma once

#include "base/bytes.h"

enum processor_mode {
    MODE_UNKNOWN,
    MODE_KERNEL,
    MODE_USER,
    MODE_HYPERVISOR,
    MODE_GUEST_KERNEL,
    MODE_GUEST_USER,
};

enum {
    UNKNOWN_TASK = -1,
    UNKNOWN_CPU = -1,
    MAX_SAMPLE_BATCH = 64 // how many are passed on at a time
};

// In a call chain, these say in which mode the addresses after them are.
#define CHAIN_HYPERVISOR ((uint64_t)-32)
#define CHAIN_KERNEL ((uint64_t)-128)
#define CHAIN_USER ((uint64_t)-512)
#define CHAIN_USER_DEFERRED ((uint64_t)-640) // a cookie follows, which names the user's chain
#define CHAIN_GUEST_KERNEL ((uint64_t)-2176)
#define CHAIN_GUEST_USER ((uint64_t)-2560)
#define CHAIN_FIRST_MARKER ((uint64_t)-4095)

static inline enum processor_mode chain_marker_mode(uint64_t marker)
{
    switch (marker) {
    case CHAIN_HYPERVISOR: return MODE_HYPERVISOR;
    case CHAIN_KERNEL: return MODE_KERNEL;
    case CHAIN_USER: return MODE_USER;
    case CHAIN_GUEST_USER: return MODE_GUEST_USER;
    default: return MODE_GUEST_KERNEL;
    }
}

// The bulky parts of a sample, left in place and in the writer's byte order.
struct sample_details {
    bool swapped;
    bool is_precise; // the address is from a moment before the chain, the registers and the stack
    struct bytes call_chain;     // 64-bit addresses, innermost first, and context markers
    struct bytes deferred_chain; // the addresses of a user's chain that was recorded later
    uint32_t chain_limit;        // how many addresses a chain could have had
    bool handles_prologues;      // it has the caller of code that makes or leaves its frame
    struct bytes branches;       // triples of 64-bit source, target and flags, newest first
    bool branches_are_calls;     // and only those that have not returned
    bool branches_are_filtered;  // so that others may have been taken between them
    uint64_t register_mask;      // which of the user's registers `registers` holds
    struct bytes registers;
    struct bytes stack;         // the user's, from its stack pointer up
    bool has_stack_copy;        // one was asked for, though it may be empty
    bool stack_could_be_longer; // had a larger copy been asked for
    uint64_t latency;           // of a sampled memory access, in cycles
    uint64_t data_source;       // where that access was served, in the kernel's encoding
};

struct sample {
    runtime_address address;
    uint64_t period;
    uint64_t time;   // nanoseconds; zero where none was recorded
    uint64_t moment; // its place among mappings and forks: the time, or else the file position
    int32_t pid, tid, cpu;
    uint32_t event;
    enum processor_mode mode;
    const struct sample_details *details; // NULL unless asked for
};
