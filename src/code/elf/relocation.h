// Pointers in a position-independent file, which the loader fills in.
#pragma once

#include "code/elf/elf_file.h"

// What a relative relocation puts at `address` when the file is loaded where it was linked; zero
// if there is none. Some linkers also store that in the file, and others leave a zero there.
// `file` may be NULL.
code_address relocated_pointer(const struct elf_file *file, code_address address);
