// The environment variables that make language runtimes name their code. They are set whatever the
// command is, since it may start any runtime, through any number of scripts.
#pragma once

#include "base/buffer.h"
#include "base/vector.h"

enum runtime {
    RUNTIME_NODE,
    RUNTIME_JAVA,
    RUNTIME_PYTHON,
    RUNTIME_COUNT
};

extern const char *const runtime_variables[RUNTIME_COUNT];

// What was added to each runtime's variable. It is empty where nothing was.
struct switches {
    struct buffer added[RUNTIME_COUNT];
};

// Changes our own environment, for the command to inherit. `agent` may be NULL.
void switches_set(struct switches *switches, const string_list *command, const char *agent);
void switches_deinit(struct switches *switches);

// Whether these arguments or options ask a runtime for its perf map, or node for its log.
bool asks_for_map(const char *words);
bool asks_for_node_log(const char *words);

// The command's words, with a space after each.
const char *join_words(struct buffer *text, const string_list *command);
