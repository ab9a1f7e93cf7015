// The files in which a JIT describes its code, copied into the recording as they grow.
#pragma once

#include "format/carried.h"
#include "record/process.h"

// The pid by which a process names its files.
static inline int32_t process_own_pid(const struct live_process *process)
{
    return process->inner_pid ? process->inner_pid : process->key;
}

// The caller frees it.
char *jit_map_path(const struct live_process *process);

// Anyone can write to /tmp, and a file may be left from an earlier process with this pid.
bool jit_file_may_be_of(const struct live_process *process, const struct stat *status);

// Call this at a process's first sample in generated code.
void jit_files_follow_maps(struct live_process *process);

// A JIT announces its jitdump file by mapping it.
bool is_jitdump_path(const char *path);
void jit_files_follow_dump(struct live_process *process, const char *path);

// Carries what is new, and notes where the map's functions start. Before the end, a call takes
// only a few megabytes of each, so that the kernel's buffers do not overflow meanwhile.
void jit_files_carry(struct live_process *process, struct carried_writer *writer, bool is_end);
