// The parts of remedies that depend on the language and its compilers.
#pragma once

#include "analysis/why/evidence.h"

struct language_advice {
    const char *vectorising; // how to get a plain loop vectorised
    const char *reordering;  // what lets the compiler reorder floating-point sums; NULL if nothing
    bool has_vectoriser;     // that could be got to do it
};

// By the name of the spot's source file. Without one, C is assumed unless the code is generated.
const struct language_advice *language_advice_for(const struct evidence *evidence);
