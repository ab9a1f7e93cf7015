// The addresses that entries cover, leaving out code that the linker discarded.
#pragma once

#include "code/dwarf/unit.h"

// Adds those of an entry of an open unit.
void dwarf_add_ranges(const struct dwarf_unit *unit, const struct dwarf_entry *entry,
                      struct range_table *table, uint32_t owner);
