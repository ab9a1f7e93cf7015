// Unwind rules for CPython's trampolines (format/jit/trampoline.h).
#pragma once

#include "code/image/image.h"
#include "format/unwind/rule.h"

// False for any other code.
bool trampoline_unwind_rule(struct image *image, code_address address, struct unwind_rule *rule);
