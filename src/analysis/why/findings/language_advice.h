// The parts of remedies that depend on the language and its compilers. They leave out the flags
// that the code is known to have been built with.
#pragma once

#include "analysis/why/evidence.h"

struct language_advice {
    const char *optimising;   // how to turn optimisation on
    const char *vectorising;  // how to get a plain loop vectorised
    const char *widening;     // how to get the processor's widest vectors; NULL if nothing does
    const char *reordering;   // what lets the compiler reorder floating-point sums; NULL if nothing
    const char *vector_roots; // the flags that let it take several square roots at once, or NULL
    bool has_vectoriser;      // that could be got to do it
};

// By the name of the spot's source file. Without one, C is assumed unless the code is generated.
const struct language_advice *language_advice_for(const struct evidence *evidence);
