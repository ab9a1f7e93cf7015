// What an image says about the frames of its functions. Any thread may ask a loaded image.
#pragma once

#include "code/elf_file.h"
#include "code/image.h"
#include "format/unwind/rule.h"
#include "isa/calling.h"

// Leaves an empty table where the file has no such section. `file` may be NULL.
void frame_table_from_eh_frame(struct frame_table *table, const struct elf_file *file);

const struct frame_table *image_eh_frame(struct image *image);

// The rule at an address, from .eh_frame or .debug_frame, or for code of a known shape.
bool image_unwind_rule(struct image *image, code_address address, struct unwind_rule *rule);

// What the code at an address has done with the frame pointer.
enum linkage {
    LINKAGE_UNKNOWN,
    LINKAGE_FRAMED,    // it points at this function's record
    LINKAGE_FRAMELESS, // it still points at a caller's, so a chain passes over that caller
    LINKAGE_BROKEN,    // it holds something else
};

// `is_calling` says that the address is that of a call, which is never within a prologue. The
// answer holds at least for `extent`.
enum linkage image_linkage(struct image *image, code_address address, bool is_calling,
                           struct code_extent *extent);

// Whether a return to `address` ends a signal handler. No call comes before such an address.
bool image_returns_from_signal(struct image *image, code_address address);

// Whether this is code in which programs or threads begin, so that it has no caller worth having.
bool image_starts_threads(struct image *image, code_address address);
