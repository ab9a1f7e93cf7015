// Long demangled names, made to fit a column.
#pragma once

#include "base/arena.h"

// Follows a name, and is never left out.
#define INLINED_MARK " (inlined)"

// Replaces each name that is wider than `width` columns by a shorter one in `arena`, with
// `ellipsis` where something was left out. What says least goes first, and names that differed
// still differ wherever the width allows it. NULL names stay NULL.
void shorten_names(const char **names, size_t count, size_t width, const char *ellipsis,
                   struct arena *arena);
