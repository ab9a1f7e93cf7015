// Deletes the files that a runtime wrote only because the recorder asked for them.
#pragma once

#include "record/process.h"
#include "record/runtimes/switches.h"

// Which runtime wrote the process's perf map, going by its names. RUNTIME_COUNT for any other, and
// if there is no map.
enum runtime writer_of_map(const struct live_process *process);

void delete_map(const struct live_process *process);

// Leaves a jitdump that our agent did not write.
void delete_agent_dump(const struct live_process *process);

// V8 has a log for each thread that runs JavaScript. `folder` is an open one.
void delete_node_logs(const struct live_process *process, int folder);
