// What a thread waits for. This is the innermost frame of a wait's stack.
#pragma once

#include "base/common.h"

// Recordings store these numbers, so new ones go at the end.
enum wait_kind {
    WAIT_UNSEEN, // the thread was blocked, and nothing more is known
    WAIT_CPU,
    WAIT_LOCK,
    WAIT_CONDITION, // or a kind of lock that the kernel cannot tell from one
    WAIT_SLEEP,
    WAIT_READ,
    WAIT_WRITE,
    WAIT_POLL,
    WAIT_ACCEPT,
    WAIT_CONNECT,
    WAIT_CHILD,
    WAIT_SIGNAL,
    WAIT_SYNC,
    WAIT_FILE_SYSTEM,
    WAIT_ASYNC_IO,
    WAIT_MEMORY,
    WAIT_FAULT,
    WAIT_OTHER_CALL,
    WAIT_KINDS
};

const char *wait_name(enum wait_kind kind);

enum {
    FIRST_WAIT_ADDRESS = 0x100 // no kernel has code there
};

// As a sample, a wait has its kind for an address. That holds whichever frames are hidden.
static inline bool is_wait_address(uint64_t address)
{
    return address - FIRST_WAIT_ADDRESS < WAIT_KINDS;
}

// The object that these frames seem to be in.
#define WAITS_IMAGE "[scheduler]"

// A frame of that object for running time that no sample stands for.
#define UNSAMPLED_RUNNING "[running, not sampled]"
