// The files in which a JIT describes its code, copied into the recording as they grow.
#pragma once

#include "format/carried.h"
#include "record/process.h"

// Call this at a process's first sample in generated code.
void jit_files_follow_maps(struct live_process *process);

// A JIT announces its jitdump file by mapping it.
bool is_jitdump_path(const char *path);
void jit_files_follow_dump(struct live_process *process, const char *path);

// Carries what is new, and notes where the map's functions start. Before the end, a call takes
// only a few megabytes of each, so that the kernel's buffers do not overflow meanwhile.
void jit_files_carry(struct live_process *process, struct carried_writer *writer, bool is_end);
