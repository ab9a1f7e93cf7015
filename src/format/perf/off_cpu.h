// What perf.data says of waiting. `perf record --off-cpu` adds an event whose samples weigh the
// nanoseconds that a thread slept, and `--switch-events` a record for each switch of a thread.
#pragma once

#include "format/perf/header.h"

// Short sleeps are summed by stack and written at the end, with times from this one up.
#define OFF_CPU_CLOSING_TIME (UINT64_MAX << 32)

bool perf_event_is_off_cpu(const struct perf_event *event);

// With newer perfs the fixed fields are zeros, or those of the thread that was switched out.
struct perf_off_cpu {
    int32_t pid, tid;
    uint64_t duration;
    runtime_address address;
    struct bytes call_chain;
};

// Reads the raw data of such a sample. False if it has none, or too little.
bool perf_parse_off_cpu(const struct perf_attribute *attribute, const struct perf_record *record,
                        struct perf_off_cpu *sleep);

// Whether an event's samples are taken as a thread leaves its CPU.
bool perf_event_is_switches(const struct perf_event *event);

struct perf_thread_switch {
    int32_t pid, tid;
    bool is_out;
    bool is_preempted; // it could have run on
};

// False for any other record, and for one that does not say whose it is and when it happened.
bool perf_parse_thread_switch(const struct perf_header *header, const struct perf_record *record,
                              struct perf_thread_switch *change);
