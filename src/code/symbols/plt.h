// Names for what linkers add: the stubs through which calls leave a file, and their GOT slots.
//
// Each linker has its own order and size of stubs. So every stub is decoded to find the slot that
// it jumps through, and takes its name from the relocation that fills that slot.
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "code/symbols/symbol_index.h"
#include "code/symbols/symbol_list.h"

// Zeroed, it has no names.
struct plt {
    struct symbol_list stubs; // and unnamed ones for the rest of their sections
    struct symbol_list slots; // like the stubs, under the names of what they lead to
    struct arena names;
};

// `file` may be NULL. `functions` tells which ifunc a resolver belongs to.
void plt_init(struct plt *plt, const struct elf_file *file, const struct symbol_index *functions);
void plt_deinit(struct plt *plt);

// Each puts the symbol's name, "name@plt" or "name@got", into an empty buffer.
typedef bool plt_search(const struct plt *plt, code_address address, struct symbol *symbol,
                        struct buffer *name);
plt_search plt_find_stub, plt_find_slot;

// The sections that hold stubs, as unnamed symbols, without reading any. Fills an empty list.
void plt_list_sections(const struct elf_file *file, struct symbol_list *sections);
