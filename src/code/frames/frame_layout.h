// Where a function keeps its caller's stack pointer, frame pointer and return address, worked out
// from its instructions. This serves code without unwind entries, which is mostly assembly.
//
// At a return all three are where the calling convention puts them. Undoing each instruction on the
// way there says where they were before it:
//
//     imul %rax,%rbp    CFA = rsp+40   the caller's rbp is at CFA-16
//     add  $24,%rsp     CFA = rsp+40   the caller's rbp is at CFA-16
//     pop  %rbp         CFA = rsp+16   the caller's rbp is at CFA-16
//     ret               CFA = rsp+8    the caller's rbp is in rbp
//
// Going backwards needs no symbol to say where the function begins.
#pragma once

#include "format/unwind/rule.h"
#include "isa/moves.h"

struct frame_layout {
    // The CFA is `base + offset`, or if it `is_saved`, the word at `base + slot` plus `offset`.
    struct cfa {
        bool is_known, is_saved;
        uint8_t base;
        int32_t slot, offset;
    } cfa;
    // Each is RECOVER_FROM_REGISTER, RECOVER_AT_OFFSET or RECOVER_NOTHING.
    struct recovery frame_pointer, return_address;
};

struct frame_layout frame_layout_at_return(const struct calling_convention *convention);

bool frame_layout_equals(const struct frame_layout *a, const struct frame_layout *b);

// From the layout after an instruction to the one before it.
void frame_layout_undo(struct frame_layout *layout, const struct moves *moves);
