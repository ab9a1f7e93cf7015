// From an address to the line program and the unit that describe it. Any thread may ask.
#pragma once

#include "code/dwarf/scopes.h"

struct dwarf_index;

// Borrows both. Reads no section yet.
struct dwarf_index *dwarf_index_create(struct dwarf_context *context, const struct elf_file *elf);

// Accepts NULL.
void dwarf_index_destroy(struct dwarf_index *index);

// Starts a thread that inflates .debug_info, if that is compressed.
void dwarf_index_prefetch(struct dwarf_index *index);

// Does with several workers what the first query would do with one.
void dwarf_index_prepare(struct dwarf_index *index, enum debug_detail detail, unsigned jobs);

struct source_position dwarf_index_line(struct dwarf_index *index, code_address address);
const struct debug_scope *dwarf_index_scope(struct dwarf_index *index, code_address address);
