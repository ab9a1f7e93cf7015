#pragma once

#include "base/common.h"

// A function, or a range of code that is known to be one.
struct symbol {
    code_address start;
    uint64_t size;
    const char *raw_name; // NULL when unnamed
};
