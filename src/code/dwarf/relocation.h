// A kernel module is not fully linked: the addresses and offsets in its DWARF are still to be
// filled in.
#pragma once

#include "code/elf/elf_file.h"

// The relocations that apply to `section`, or NULL.
const struct elf_section *dwarf_relocations_of(const struct elf_file *file,
                                               const struct elf_section *section);

// Applies them to the section's content. False for a file whose relocations are not understood.
bool dwarf_relocate(const struct elf_file *file, const struct elf_section *relocations,
                    uint8_t *content, size_t size);
