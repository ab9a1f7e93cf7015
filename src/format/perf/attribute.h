// An attribute describes one event: what it counts, and so how its records are laid out.
#pragma once

#include "base/buffer.h"
#include "base/bytes.h"
#include "format/perf/abi.h"

enum {
    SMALLEST_ATTRIBUTE_SIZE = 64
};

// Where the fixed fields lie, as offsets into a sample's body; -1 for those that it lacks.
struct perf_layout {
    int8_t id, ip, tid, time, cpu, period;
    uint8_t size; // of all fixed fields; those of varying size follow

    // In the trailer of other records, counted back from their end; zero for those that it lacks.
    uint8_t trailer_id, trailer_time;
};

struct perf_attribute {
    uint32_t type;
    uint64_t config;
    uint64_t period; // or samples per second
    uint64_t fields, read_format, branch_format, user_register_mask;
    bool is_frequency, is_inherited, has_monotonic_clock;
    bool excludes_user, excludes_kernel, excludes_hypervisor, excludes_host, excludes_guest;
    bool excludes_user_chain;
    bool has_build_ids; // the kernel was asked for them in mappings
    bool is_off_cpu;    // told by the event's name, so left for the reader to set
    bool is_unwound;    // stack copies were taken, and replaced by the chains that they gave
    uint8_t precision;
    uint16_t chain_limit;
    struct perf_layout layout;
};

static inline bool perf_branches_are_calls(const struct perf_attribute *attribute)
{
    return (attribute->fields & FIELD_BRANCHES) && (attribute->branch_format & BRANCHES_CALL_STACK);
}

// Fields that an old attribute lacks are zero, and those of a newer one are passed over.
struct perf_attribute perf_attribute_parse(struct bytes bytes, bool swapped);

// The size that the attribute at the start of `bytes` claims.
size_t perf_attribute_size(struct bytes bytes, bool swapped);

// Names the event as perf does, for files that do not. False if it has only a number to give.
bool perf_attribute_name(const struct perf_attribute *attribute, struct buffer *name);
