// Records a profile with Linux's perf_event_open. This header alone builds on other systems too.
#pragma once

#include "base/error.h"
#include "profile/counting/filter.h"

// All zeros is the default.
struct record_request {
    const char *output;
    string_list events;
    unsigned frequency, period;
    const char *call_graph; // "none", "fp", "lbr" or "dwarf[,BYTES]"; else the recorder unwinds
    bool wants_stacks;      // as it does anyway: perf needs -g, so users give it
    bool wants_branches;
    bool wants_off_cpu;
    bool wants_registers;
    bool is_explained_next; // by `why`, which needs page faults where the kernel is not sampled
    bool wants_exact;
    const char *buffer_size; // pages, or bytes with K, M or G

    const char *delay, *duration, *control, *max_size; // as the user gave them

    range_list pids, tids, cpus;
    bool is_machine_wide;

    bool saves_no_code, saves_all_code, skips_cache;
    bool skips_runtime_setup;

    // Profiled, unless something else is to be: then it only says for how long.
    string_list command;
};

// Tells the user of something that makes the recording less than whole, as it happens.
typedef void record_warning(const char *message);

struct record_result {
    const char *path;
    uint64_t samples, lost, size;
    int exit_status;  // the command's, as a shell gives it
    bool left_work;   // the command ended while a process that it started was busy
    bool has_started; // sampling was on at some time
};

// Returns when the command or the processes have ended, when the request says so, or on SIGINT,
// SIGTERM or SIGHUP. It leaves these signals blocked.
MUST_CHECK struct error *record(const struct record_request *request, record_warning *warn,
                                struct record_result *result);
