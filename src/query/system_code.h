// Code that users call but do not write. Its cost is mended in its callers.
#pragma once

#include "code/image/image.h"

// The kernel, the vdso and the system's shared libraries.
bool is_system_image(const struct image_origin *origin);

// A virtual machine's own code.
bool is_runtime_image(const struct image_origin *origin);

// The vdso, a virtual machine, and the libraries that come with a language: libc, libm and the
// like.
bool is_language_library(const struct image_origin *origin);

// Whether a demangled name is of a language's standard library.
bool is_standard_function(struct image *image, const char *name);
