// Generated code has no unwind tables, and is unwound by its frame pointers. That passes over the
// caller at the edges of a function, where rbp is still or again the caller's:
//
//     mov  %eax,-0x14000(%rsp)    the return address is on top of the stack
//     push %rbp                   the same
//     mov  %rsp,%rbp              it is under the caller's rbp
//     …                           rbp leads to it
//     pop  %rbp                   the same
//     cmp  0x340(%r15),%rsp       it is on top of the stack
//     ret
//
// In a method that makes no calls, HotSpot has this in place of the second and third:
//
//     sub  $0x18,%rsp
//     mov  %rbp,0x10(%rsp)
//     mov  %rsp,%rbp
//     add  $0x10,%rbp
#pragma once

#include "format/unwind/rule.h"
#include "isa/decoder.h"

enum {
    FRAME_EDGE_BYTES = 192 // of code, that are enough to tell
};

// The rule for x86-64 code that is at such an edge, or in a stub that has no frame. False for other
// code.
bool frame_edge_rule(struct decoder *decoder, struct bytes code, struct unwind_rule *rule);

// For a function whose frame is the return address and `words` more, of which the last may be the
// caller's frame pointer.
struct unwind_rule rule_for_small_frame(unsigned words, bool saves_frame_pointer);
