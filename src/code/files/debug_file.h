// What was stripped from a binary, found where gdb and perf look for it.
#pragma once

#include "code/files/finder.h"

// The separate debug file of `code` on this machine, or NULL. `path` is where the binary was when
// it ran.
struct elf_file *find_debug_file(const struct finder *finder, const struct elf_file *code,
                                 const char *path);

// The compressed ELF file in .gnu_debugdata, which holds the symbols that .dynsym lacks, or NULL.
struct elf_file *open_embedded_symbols(const struct elf_file *code);
