// gcc gives no mangled name to a C++ function that is local to its unit: a lambda, a member of a
// class in an anonymous namespace, or std::sort of either. The entries around its declaration tell
// which "operator()" it is.
#pragma once

#include "base/buffer.h"
#include "code/dwarf/unit.h"

// Appends the namespaces and classes around the declaration of `own`, as in "load::{lambda:3:16}::"
// for the lambda at line 3 and column 16 of `load`. Appends nothing in other languages.
void dwarf_add_qualifiers(struct dwarf_reference declaration, const char *own, struct buffer *name);
