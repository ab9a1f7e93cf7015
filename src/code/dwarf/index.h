// From an address to the line program and the unit that describe it. Any thread may ask.
#pragma once

#include "code/dwarf/scopes.h"
#include "code/dwarf/unit_build.h"

struct dwarf_index;

// Borrows both. Reads no section yet.
struct dwarf_index *dwarf_index_create(struct dwarf_context *context, const struct elf_file *elf);

// Accepts NULL.
void dwarf_index_destroy(struct dwarf_index *index);

// Tells of the queries to come. Gives how many compressed bytes can be read ahead for them.
size_t dwarf_index_announce(struct dwarf_index *index, enum debug_detail detail, unsigned jobs);

// Inflates those, while `is_wanted` is not zero.
void dwarf_index_read_ahead(struct dwarf_index *index, const atomic_size_t *is_wanted);

struct source_position dwarf_index_line(struct dwarf_index *index, code_address address);
const struct debug_scope *dwarf_index_scope(struct dwarf_index *index, code_address address);
struct unit_build dwarf_index_build(struct dwarf_index *index, code_address address);
