// Gets node, Java and Python to name their functions, says so, and cleans up after them.
#pragma once

#include "record/process.h"
#include "record/runtimes/switches.h"
#include "record/target.h"

struct runtimes {
    const struct target *target; // NULL if the runtimes are left alone
    record_warning *warn;
    char *agent;
    struct switches switches;
    struct buffer given; // the command and its NODE_OPTIONS, as the user gave them
    MAP(struct runtime_process) processes;
    bool is_announced[RUNTIME_COUNT], has_advised_on_python;
};

// Call this before the command is forked, and before any thread is started.
void runtimes_init(struct runtimes *runtimes, const struct record_request *request,
                   const struct target *target, record_warning *warn);
void runtimes_deinit(struct runtimes *runtimes);

// Loads the agent into the JVMs among the processes that the user named. Call this before sampling.
void runtimes_attach(struct runtimes *runtimes);

void runtimes_note_mapping(struct runtimes *runtimes, struct live_process *process,
                           const char *path);
void runtimes_note_fork(struct runtimes *runtimes, int32_t pid, int32_t parent_pid);

// When the process or the recording has ended, and its files have been carried.
void runtimes_end_process(struct runtimes *runtimes, const struct live_process *process);
