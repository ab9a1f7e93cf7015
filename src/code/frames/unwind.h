// What an image says about the frames of its functions. Any thread may ask a loaded image.
#pragma once

#include "code/elf/elf_file.h"
#include "code/frames/inferred_frames.h"
#include "code/image/image.h"
#include "format/unwind/rule.h"
#include "isa/calling.h"

// The rule at an address: from .eh_frame, Go's table or .debug_frame, or else from the
// instructions. `is_calling` says that the address is the last byte of a call, which is never
// within a prologue.
bool image_unwind_rule(struct image *image, code_address address, bool is_calling,
                       struct inferred_frames *inferred, struct unwind_rule *rule);

// For code that no table describes in full, and that may have changed any register.
struct unwind_rule rule_that_recovers_nothing(const struct calling_convention *convention);

// What the code at an address has done with the frame pointer.
enum linkage {
    LINKAGE_UNKNOWN,
    LINKAGE_FRAMED,       // it points at this function's record
    LINKAGE_FRAMELESS,    // it still points at a caller's, so a chain passes over that caller
    LINKAGE_BROKEN,       // it holds something else
    LINKAGE_EXTRA_RECORD, // it points at a record that is no call's, and that at this function's
    LINKAGE_OUTERMOST,    // it does not matter, since the function has no caller
    LINKAGE_SWITCHED,     // it belongs to a stack that has been left
};

// The answer holds at least for `extent`.
enum linkage image_linkage(struct image *image, code_address address, bool is_calling,
                           struct inferred_frames *inferred, struct code_extent *extent);

// Whether a return to `address` ends a signal handler. No call comes before such an address.
bool image_returns_from_signal(struct image *image, code_address address);
