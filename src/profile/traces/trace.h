// A trace is every taken branch of some threads, in order. Whatever hardware made it, it arrives in
// slices, each a period of one thread on one CPU.
#pragma once

#include "format/branch.h"

struct trace_slice {
    int32_t pid, tid, cpu;
    uint64_t moment; // where the branches' own times do not place them among the mappings; or zero
    const struct branch_record *branches;
    size_t count;
};

// What is worked out from a trace counts as these events. Without times, `time` is NO_ID.
struct trace_events {
    uint32_t instructions, calls, time;
};

// One stay in a function, told when it ends. Without times, an instruction takes a nanosecond.
struct traced_call {
    int32_t pid, tid;
    const char *thread_name;
    const char *raw_name; // NULL for unnamed code
    const char *path;
    uint64_t start, end;
    uint64_t instructions; // with those of its callees
    bool has_returned;     // and was not jumped out of, or still running when the trace broke off
};

struct call_observer {
    void (*take)(struct call_observer *observer, const struct traced_call *call);
};
