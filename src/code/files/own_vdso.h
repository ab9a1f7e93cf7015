// The vdso of the running kernel, for recordings that were made under it.
#pragma once

#include "base/bytes.h"

// The ELF image that the kernel maps into this process; empty if it maps none.
struct bytes own_vdso(void);
