// Names for what linkers add: the stubs through which calls leave a file, and their GOT slots.
//
// Each linker has its own order and size of stubs. So every stub is decoded to find the slot that
// it jumps through, and takes its name from the relocation that fills that slot.
#pragma once

#include "base/arena.h"
#include "code/symbols/symbol_index.h"
#include "code/symbols/symbol_list.h"

// Zeroed, it has no names.
struct plt {
    struct symbol_list stubs; // "name@plt", and unnamed ones for the rest of their sections
    struct symbol_list slots; // "name@got"
    struct arena names;
};

// `file` may be NULL. `functions` tells which ifunc a resolver belongs to.
void plt_init(struct plt *plt, const struct elf_file *file, const struct symbol_index *functions);
void plt_deinit(struct plt *plt);

// The sections that hold stubs, as unnamed symbols, without reading any. Fills an empty list.
void plt_list_sections(const struct elf_file *file, struct symbol_list *sections);
