// Makes an ELF file again from what the dynamic linker loaded of it, for when the file is gone.
//
// The result has the code, the unwind tables and the exported symbols. It has no other symbols and
// no DWARF, which are never loaded, and nothing of the writable segments, which hold private data.
#pragma once

#include "base/buffer.h"

// Reads `size` bytes of a process's memory, or gives false.
typedef bool memory_reader(void *context, runtime_address address, void *data, size_t size);

// `base` is where the file's start is mapped. The memory is of our own byte order.
bool loaded_elf_rebuild(memory_reader *read, void *context, runtime_address base,
                        struct buffer *file);
