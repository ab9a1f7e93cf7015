// What is to be sampled, in the kernel's terms: an event is opened for each pair of thread and CPU.
#pragma once

#include "record/recorder.h"
#include "record/system.h"

enum {
    EVERY_THREAD = -1
};

enum target_kind {
    TARGET_COMMAND,
    TARGET_PROCESSES,
    TARGET_THREADS,
    TARGET_MACHINE,
};

struct scope {
    number_list threads, cpus;
};

struct target {
    enum target_kind kind;
    number_list processes; // those that run already; with -p, parents before their children
    size_t named_processes, named_threads; // how many at the start of their lists the user named

    // Code that a sampled thread runs may have been mapped by another thread, or on another CPU.
    struct scope sampled, watched;
    bool watches_more;
    number_list online_cpus; // when they were last checked
};

// A command's threads are left for target_set_command. Deinitialise it even after an error.
MUST_CHECK struct error *target_init(struct target *target, const struct record_request *request);
void target_set_command(struct target *target, int32_t pid);

// Brings `processes` up to date with those that have started since.
void target_list_processes(struct target *target);

// Lists anew the threads of running processes, and gives whether more are to be sampled than
// before.
bool target_list_threads(struct target *target);

// Warns of each CPU that came online since the last call, and so has no events.
void target_check_cpus(struct target *target, record_warning *warn);

void target_deinit(struct target *target);
