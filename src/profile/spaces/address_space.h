// What one process, or the kernel, had mapped where, over all of its life.
//
// Nothing is ever removed: a mapping holds from its moment on, wherever no later one covers it.
// So an address can be resolved at any moment, in any order and on any thread.
#pragma once

#include "base/vector.h"

// Why what is said of a sample may not be the whole truth.
enum doubt {
    DOUBT_COPIED_TEXT = 1 << 0,    // ran in anonymous memory that replaced a file's code
    DOUBT_REUSED_ADDRESS = 1 << 1, // named from a perf map, at an address that held other code too
    DOUBT_UNTIMED_DUMP = 1 << 2, // at an address that a jitdump has twice, with no clock in common
    DOUBT_CHANGED_CODE = 1 << 3, // came after the last reading of saved code that then changed
    DOUBT_UNCHECKED_CODE = 1 << 4, // came before the first reading of saved code, or after the last
};

struct mapping {
    runtime_address start, end;
    uint64_t bias;  // run-time address less image offset
    uint32_t image; // NO_ID for a hole
    uint16_t doubts;
    bool has_no_file; // so that generated code may lie in it
    bool is_data;     // it is not executable
    uint64_t since;
};

// The addresses and moments, each from the first to the last, over which an answer stays the same.
struct validity {
    runtime_address first_address, last_address;
    uint64_t first_moment, last_moment;
};

struct address_space {
    VECTOR(struct mapping) mappings; // in order of `since`
    bool
        is_snapshot; // of a running process, so that an answer holds only at the moment asked about

    // A forked process sees its parent's mappings, as they were then, beneath its own.
    const struct address_space *parent;
    uint64_t forked_at;

    // Generated code, which shows wherever no file is mapped, so that no later anonymous mapping
    // hides it. The first that has an image at an address holds; holes pass their doubts on.
    VECTOR(const struct address_space *) overlays;

    // A segment tree over the ranges between the mappings' bounds. Each node lists, oldest first,
    // the mappings that cover all of its ranges and not all of its parent's. There is none where
    // each mapping lies above the one before, as the many functions of a perf map do.
    VECTOR(runtime_address) bounds;
    uint32_t *list_starts, *lists;
};

// Call this after the last mapping is added and before the first is looked for.
void address_space_index(struct address_space *space);
void address_space_deinit(struct address_space *space);

// The mapping at an address and moment, or NULL. Narrows `validity` to where that holds.
const struct mapping *address_space_find(const struct address_space *space, runtime_address address,
                                         uint64_t moment, struct validity *validity);
