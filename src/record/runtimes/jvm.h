// Finds our JVM agent (record/jvm_agent/), and has a running JVM load it.
#pragma once

#include "base/error.h"
#include "record/process.h"

// The caller frees it. NULL if there is none that a JVM could be given.
char *jvm_agent_path(void);

// Returns once the agent has written all code so far. The process must have been inspected.
MUST_CHECK struct error *jvm_attach(const struct live_process *process, const char *agent);
