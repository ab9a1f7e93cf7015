// Looks at a blocked thread without waking it. A signal or a ptrace stop would make its system call
// fail with EINTR, so this reads /proc and the thread's memory instead.
#pragma once

#include "base/bytes.h"
#include "format/wait.h"

enum {
    BLOCKED_STACK_COPY = 64 << 10
};

struct blocked_thread {
    uint64_t from, until; // if the thread ran between these times, the rest may be wrong
    enum wait_kind kind;
    runtime_address stack_pointer, address;
    size_t stack_size;
    uint8_t stack[BLOCKED_STACK_COPY];
};

enum look_result {
    LOOK_BLOCKED,
    LOOK_RUNNABLE,
    LOOK_GONE, // or it is one of the kernel's own threads
    LOOK_REFUSED
};

enum look_result look_at_thread(int32_t pid, int32_t tid, struct blocked_thread *thread);
