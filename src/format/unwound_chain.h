// A call chain that hotloop has unwound, and that readers take as it is.
//
// It has the form of the kernel's chains, but begins with the marker of its first mode twice, which
// the kernel never writes. The sample's own address comes next. After that, an address that follows
// a marker is that of an interrupted instruction, and any other is a return address:
//
//     KERNEL KERNEL  copy_page  do_fault+0x31  USER  memset+0x12  fill+0x2a  UNWOUND_CUT+2
//
// Frames that are not known have addresses in the first page of memory, where no code can be.
#pragma once

#include "format/sample.h"

enum {
    UNWOUND_MISSING_CALLER = 1,
    UNWOUND_CUT = 0x10, // plus the reason
    UNWOUND_FIRST_ADDRESS = 0x100,

    UNWOUND_FIRST_CALLER = 3 // its index in a chain
};

static inline bool chain_is_unwound(const struct sample_details *details)
{
    struct cursor chain = cursor_over(details->call_chain, details->swapped);
    uint64_t first = cursor_u64(&chain);
    return first >= CHAIN_FIRST_MARKER && cursor_u64(&chain) == first;
}
