// Lays what is known of generated code over the anonymous memory of an input's processes.
//
// A process can have several sources, of which the first that knows an address holds: its jitdump,
// its perf map, and the code that our recorder saved. Processes without such memory cost nothing.
#pragma once

#include "ingest/input.h"

// Comes after the timeline is replayed. Fails only for a file that the user named.
MUST_CHECK struct error *jit_add(struct input *input, struct catalog *catalog);

// Comes after the images are destroyed.
void jit_close(struct input *input);
