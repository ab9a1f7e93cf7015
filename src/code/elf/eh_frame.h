// Finds the unwind table of an ELF file.
#pragma once

#include "code/elf/elf_file.h"
#include "format/unwind/frame_table.h"

// Leaves an empty table where the file has no such section. `file` may be NULL.
void frame_table_from_eh_frame(struct frame_table *table, const struct elf_file *file);
