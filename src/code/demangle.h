// Names as programmers wrote them.
#pragma once

#include "base/buffer.h"

// Appends the C++ or Rust name behind `raw_name`, keeping suffixes such as "@plt" and ".cold".
// Appends nothing and gives false where the name is not mangled.
bool demangle(const char *raw_name, struct buffer *name);
