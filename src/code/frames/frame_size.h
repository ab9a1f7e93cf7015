// How far above the stack pointer a function's frame pointer is, worked out from its instructions.
// A blocked thread's frame pointer cannot be read, so this is the way to its first framed caller.
//
//     push %rbp
//     mov  %rsp,%rbp    rbp = rsp
//     push %rbx         rbp = rsp+8
//     sub  $40,%rsp     rbp = rsp+48
//     call wait         rbp = rsp+48
#pragma once

#include "code/image/image.h"
#include "isa/calling.h"

// The distance before the instruction that `address` is in. False where it varies, as after alloca,
// or where that instruction is not reached from the start of its function.
bool image_frame_size(struct image *image, const struct calling_convention *convention,
                      code_address address, uint32_t *size);
