#pragma once

#include "base/bytes.h"

// The ELF image that the kernel maps into this process; empty if it maps none.
struct bytes own_vdso(void);
