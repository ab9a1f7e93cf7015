// What hotloop's JVM agent adds to a jitdump, in places that other readers pass over.
//
// The header's padding is AGENT_DUMP_MARK. In a line table, the discriminator of each entry numbers
// the scope that its code belongs to. After the entries comes the number of scopes, in 32 bits, and
// then each as a `struct agent_dump_scope`, its method's name and its file, which both end in NUL.
// Scope 0 is the compiled method. The others are inlined calls, and come after their callers.
#pragma once

#include <stdint.h>

#define AGENT_DUMP_MARK 0x6c746f68U // "hotl"
#define AGENT_DUMP_PATH "/tmp/jit-%d.dump"

struct agent_dump_header {
    uint32_t magic, version, size, machine, mark, pid;
    uint64_t time, flags;
};

struct agent_dump_scope {
    uint32_t caller, call_line; // zero in scope 0
    uint32_t first_line;
};
