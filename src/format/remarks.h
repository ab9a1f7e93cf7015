// Why a compiler did not vectorise a loop, from the files in which it says so: the YAML of clang's
// -fsave-optimization-record, and the text of gcc's -fopt-info-vec-missed.
#pragma once

#include "base/buffer.h"

// Appends the reason for the loop at this line of a file with this base name. False if there is
// none that a programmer could use, or if copies of the loop have different ones.
bool remarks_find_reason(struct bytes text, const char *file_name, uint32_t line,
                         struct buffer *reason);
