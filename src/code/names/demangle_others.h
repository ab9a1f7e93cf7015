// The manglings that libiberty does not know. Each function appends the name behind all of
// `raw_name` but its suffixes, and gives where those begin. It gives NULL if the name is not of its
// language, and may have appended something by then.
#pragma once

#include "base/buffer.h"

const char *demangle_fortran(const char *raw_name, struct buffer *name);
const char *demangle_ocaml(const char *raw_name, struct buffer *name);
const char *demangle_java(const char *raw_name, struct buffer *name);
