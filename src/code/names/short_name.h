// Long demangled names, made to fit a column.
#pragma once

#include "base/arena.h"

// These follow a name, and are never left out. The second ends " [+2 folded]".
#define INLINED_MARK " (inlined)"
#define FOLDED_MARK " folded]"

struct fitting {
    size_t width; // in columns
    bool is_ascii;
    unsigned jobs;        // how many workers may be used
    const size_t *widths; // one for each name, in place of `width`; may be NULL
};

// Replaces each name that is too wide by a shorter one in `arena`, with an ellipsis where something
// was left out. What says least goes first, and names that differed still differ wherever the width
// allows it. NULL names stay NULL.
void shorten_names(const char **names, size_t count, struct fitting fitting, struct arena *arena);

static inline const char *shorten_name(const char *name, size_t width, struct arena *arena)
{
    shorten_names(&name, 1, (struct fitting){width}, arena);
    return name;
}
