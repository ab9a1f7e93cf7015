// The records that carry a hardware trace, and those that say whose it is.
#pragma once

#include "format/perf/header.h"

enum trace_hardware {
    TRACE_INTEL_PT = 1,
    TRACE_INTEL_BTS = 2,
    TRACE_CORESIGHT = 3,
    TRACE_ARM_SPE = 4,
};

// What it takes to read a trace.
struct perf_trace_info {
    uint32_t hardware;
    uint64_t event_type; // of the event that made it

    // From the processor's time stamp counter to the recording's clock.
    bool has_clock;
    uint64_t time_shift, time_multiplier, time_zero;

    // Of Intel PT. The masks pick settings out of the event's `config`.
    uint64_t tsc_mask, mtc_period_mask;
    uint32_t tsc_per_crystal_numerator, tsc_per_crystal_denominator;
    uint8_t nominal_ratio;
};

struct perf_trace_info perf_parse_trace_info(const struct perf_record *record);

static inline uint64_t perf_trace_time(const struct perf_trace_info *info, uint64_t counter)
{
    return info->time_zero +
           (uint64_t)((unsigned __int128)counter * info->time_multiplier >> info->time_shift);
}

// What the recorder found in one buffer at one go. Its end is padded to 8 bytes.
struct perf_trace_data {
    uint64_t offset;    // among all that the buffer has held
    uint64_t reference; // the time stamp counter when it was read
    uint32_t buffer;
    int32_t tid, cpu;
    struct bytes bytes;
};

bool perf_parse_trace_data(const struct perf_record *record, struct perf_trace_data *data);

// Whether an AUX record says that the buffer was full.
bool perf_trace_was_truncated(const struct perf_record *record);

// From this record's time on, a CPU runs a thread. The ids are unknown where one only left it.
struct perf_switch {
    int32_t cpu, pid, tid;
};

// Reads a SWITCH, SWITCH_CPU_WIDE or ITRACE_START record.
struct perf_switch perf_parse_switch(const struct perf_header *header,
                                     const struct perf_record *record);

// Whether each sample of an event is one branch, from its `ip` to its `addr`. `perf inject
// --itrace=b` writes those, and so did the kernel's first driver for BTS.
bool perf_samples_are_branches(const struct perf_attribute *attribute);

// The target of such a sample.
static inline runtime_address perf_sample_target(const struct perf_attribute *attribute,
                                                 const struct perf_record *record)
{
    uint64_t before = attribute->fields & (FIELD_IDENTIFIER | FIELD_IP | FIELD_TID | FIELD_TIME);
    return load_u64(record->body.data + sizeof(uint64_t) * __builtin_popcountll(before),
                    record->swapped);
}
