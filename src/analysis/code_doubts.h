// Why the listed bytes of a generated function may not be those that ran.
#pragma once

#include "query/selection.h"

struct code_doubt {
    struct image_problem problem; // has no code where there is no doubt
    uint64_t samples;
};

struct code_doubt selection_code_doubt(const struct selection *selection, uint32_t function);
