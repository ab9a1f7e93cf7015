// Finds Go's own table of functions in a program, a plugin or a library.
#pragma once

#include "code/elf/elf_file.h"
#include "format/go_table.h"

// Leaves an empty table where there is none that can be read. `file` may be NULL.
void go_table_from_file(struct go_table *table, const struct elf_file *file);
