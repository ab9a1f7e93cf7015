// What the kernel that runs here says of itself, for recordings that are made under it.
#pragma once

#include "base/build_id.h"

// Each is empty if there is none, or if that cannot be read.
struct build_id running_kernel_build_id(void);
struct build_id running_module_build_id(const char *name);

// The ELF image that the kernel maps into this process; empty if it maps none.
struct bytes own_vdso(void);
