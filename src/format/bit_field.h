// The kernel's flags are C bit-fields, which a big-endian compiler fills from the top of the word.
#pragma once

#include "base/bytes.h"

static ALWAYS_INLINE unsigned c_bit_field(uint64_t word, bool swapped, unsigned first,
                                          unsigned width)
{
    unsigned shift = swapped != HOST_IS_BIG_ENDIAN ? 64 - first - width : first;
    return (word >> shift) & ((1U << width) - 1);
}
