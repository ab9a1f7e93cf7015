// CPython 3.12 and later can run each Python function through its own copy of a few instructions,
// which only call the interpreter. The copies' addresses then tell the functions apart in a stack.
// They have no unwind tables, and in most releases no frame pointer. These are those of x86-64.
#pragma once

#include "base/bytes.h"

#define TRAMPOLINE_NAME_PREFIX "py::"

// Python fills a whole arena with copies before it makes that executable.
enum {
    TRAMPOLINE_ARENA_SIZE = 64 << 10,
    TRAMPOLINE_ARENA_START = 64 // bytes that are enough to recognise one
};

// Zeroed for memory that is no arena.
struct trampoline_arena {
    uint8_t size, stride; // of each copy
};

struct trampoline_arena trampoline_arena_recognise(struct bytes start);

enum trampoline_frame {
    TRAMPOLINE_UNKNOWN,
    TRAMPOLINE_NO_FRAME,      // the return address is on top of the stack
    TRAMPOLINE_PADDING,       // an unused word lies on top of it
    TRAMPOLINE_FRAME_POINTER, // the caller's frame pointer does
};

// At an offset in a trampoline. Each kind has a size of its own.
enum trampoline_frame trampoline_frame_at(uint64_t size, uint64_t offset);
