// The running kernel's memory. /proc/kcore is an ELF core file that cannot be mapped.
#pragma once

#include "base/common.h"

// False unless one segment of the core file at `path` holds all `size` bytes.
bool kcore_read(const char *path, runtime_address address, void *bytes, size_t size);
