// A merged profile as a file for compilers, which read no version newer than their own.
#pragma once

#include "pgo/merged.h"

// `version` is zero for the one that suits the compiler behind the inputs. Adds to the notes what
// the file has no place for.
MUST_CHECK struct error *merged_write(struct merged *merged, const struct pgo_inputs *inputs,
                                      uint32_t version, struct buffer *file);

// Leaves out the names whose functions never ran.
void merged_drop_unused(struct merged *merged);
