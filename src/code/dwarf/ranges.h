// The addresses that entries and units cover, leaving out code that the linker discarded.
#pragma once

#include "code/dwarf/unit.h"

// Adds those of an entry of an open unit.
void dwarf_add_ranges(const struct dwarf_unit *unit, const struct dwarf_entry *entry,
                      struct range_table *table, uint32_t owner);

// Fills the empty `table` with the ranges of all units, owned by their index in the file.
void dwarf_index_units(struct dwarf_file *file, unsigned jobs, struct range_table *table);
