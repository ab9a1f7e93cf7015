// How functions call each other, as far as walking a stack needs to know.
#pragma once

#include "base/bytes.h"
#include "isa/architecture.h"

enum {
    RECORDED_PC = 0xfe,
    RECORDED_OTHER = 0xff
};

// Registers go by their DWARF numbers. A frame pointer points at a record of two words: the
// caller's frame pointer, then the return address.
struct calling_convention {
    struct architecture architecture;
    uint8_t word_size;
    uint8_t stack_pointer, frame_pointer, return_address;
    bool has_link_register; // a call leaves the return address there, and not on the stack
    bool signs_returns;     // the bits of a return address that no address uses may be set

    // The register behind each of Linux's numbers, by which samples hold them.
    const uint8_t *recorded;
    size_t recorded_count;
};

// NULL for an architecture whose stacks we cannot unwind.
const struct calling_convention *calling_convention_of(struct architecture architecture);

enum {
    LONGEST_CALL = 7 // in bytes, without prefixes
};

enum call_kind {
    CALL_NONE,
    CALL_DIRECT,
    CALL_INDIRECT
};

// The call that `code` ends in, if any. It would return to `end`. On x86 this is a good guess.
enum call_kind call_ending(const struct calling_convention *convention, struct bytes code,
                           code_address end, code_address *target);

// Whether `code` begins with one of x86's instructions that make a frame, or with a return.
bool is_at_frame_edge(struct architecture architecture, struct bytes code);

// Whether `code` begins with x86's `push %rbp; mov %rsp,%rbp`.
bool begins_with_prologue(struct architecture architecture, struct bytes code);

// Whether `code` begins with x86's `lea -WORD(%reg),%rsp`, which ends a realigned frame.
bool undoes_realignment(struct architecture architecture, struct bytes code);

// Bytes that read as a call, found without decoding. On x86 they may be part of something else, so
// trust only one that leads somewhere known. Each search goes on from `call`, which starts as zero.
struct likely_call {
    size_t end;       // its offset in the code
    int64_t distance; // from there to the target, or to the slot that holds it
};

typedef bool call_search(const struct calling_convention *convention, struct bytes code,
                         struct likely_call *call);
call_search next_direct_call, next_call_through_slot;

// How many direct calls to `target` there are in a function's code, and where the last returns to.
// Far quicker than decoding it all.
size_t count_calls_to(const struct calling_convention *convention, struct bytes code,
                      code_address start, code_address target, code_address *return_address);
