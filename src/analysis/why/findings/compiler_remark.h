// The compiler's own reason for not vectorising a loop, if it wrote one beside the objects.
#pragma once

#include "base/arena.h"
#include "code/image/debug_info.h"

// `address` is in the loop, and `loop` is the position of its statement. NULL if there is none.
const char *compiler_remark(struct image *image, code_address address, struct source_position loop,
                            struct arena *arena);
