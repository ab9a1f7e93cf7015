// Which bytes around a sampled address are code. A JIT's pages hold data too, which must not end up
// in a recording, so only that counts which control can reach: from the sample on, and from the
// function's entry, where that is known or plain to see.
#pragma once

#include "isa/decoder.h"
#include "record/process.h"

enum mark {
    MARK_NONE,
    MARK_SAVED, // by an earlier snapshot
    MARK_START, // of an instruction
    MARK_BODY,
};

// A copy of some memory, with an `enum mark` for each byte.
struct code_window {
    runtime_address start;
    struct bytes bytes;
    uint8_t *marks;
    struct decoder *decoder;
    struct architecture architecture;
    entry_map *entries; // gains the targets of calls
};

// Marks the function in which an instruction starts at `address`, as far as it lies in the window.
void reach_function(struct code_window *window, runtime_address address);

// The size of the call that `before` ends in; zero if it does not.
size_t size_of_call_before(struct decoder *decoder, struct bytes before);
