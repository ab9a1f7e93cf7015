// Names as programmers wrote them.
#pragma once

#include "base/buffer.h"

// Appends the C++, Rust, D, Fortran, OCaml or Java name behind `raw_name`, keeping suffixes such as
// "@plt" and ".cold". Appends nothing and gives false where the name is not mangled.
bool demangle(const char *raw_name, struct buffer *name);

// The same for Ada. Its "pack__parse" is also a name in C, so the caller must know the language.
bool demangle_ada(const char *raw_name, struct buffer *name);
