// How a spot's code was compiled, as far as the producer in its debug information says.
#pragma once

#include "analysis/why/evidence.h"

enum optimisation {
    OPTIMISATION_UNKNOWN, // clang and rustc do not tell
    OPTIMISATION_NONE,
    OPTIMISATION_SOME,
    OPTIMISATION_FULL // -O3 or -Ofast
};

// A flag that is not known to be there counts as absent.
struct compiler_flags {
    enum optimisation optimisation;
    bool is_compiled; // there is a producer, and it is no assembler
    bool is_go;
    bool may_reorder_floats, ignores_errno;
};

struct compiler_flags compiler_flags_of(const char *producer);

static inline struct unit_build spot_build(const struct evidence *evidence)
{
    return debug_info_build(evidence->analysis->image, evidence->spot->header);
}

static inline struct compiler_flags spot_flags(const struct evidence *evidence)
{
    return compiler_flags_of(spot_build(evidence).producer);
}
