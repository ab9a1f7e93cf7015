// The frames of Go's functions, from its own table. Its .debug_frame says less: nothing of the
// frame pointer, of where stacks begin, or of the functions that switch between them.
#pragma once

#include "code/frames/unwind.h"

// Both are false outside Go's code.
bool go_unwind_rule(struct image *image, code_address address, struct unwind_rule *rule);
bool go_linkage(struct image *image, code_address address, bool is_calling, enum linkage *linkage);
