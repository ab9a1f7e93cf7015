// Reads the entries (DIEs) of one unit, and those that they refer to, with libdw.
//
// Left to itself libdw would inflate every section of a file, and search this machine for dwz and
// split files. So it never sees a file. It is shown the sections that our own reader has found,
// and the functions here inflate what it is about to read. One thread uses a reader at a time.
#pragma once

#include "base/range_table.h"
#include "code/dwarf/location.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

struct die_reader;

// For the unit of a scope, whose DIE it also gives. NULL if no DWARF describes the scope, or if
// libdw is not installed.
struct die_reader *die_reader_create(const struct debug_scope *scope, Dwarf_Die *die);

// Accepts NULL.
void die_reader_destroy(struct die_reader *reader);

// A DIE without an `addr` stands for none. It has no tag, attributes or children.
Dwarf_Die die_first_child(Dwarf_Die die);
Dwarf_Die die_next_sibling(Dwarf_Die die);

#define die_each_child(child, parent)                                                              \
    for (Dwarf_Die(child) = die_first_child(parent); (child).addr;                                 \
         (child) = die_next_sibling(child))

int die_tag(Dwarf_Die die);
bool die_has(Dwarf_Die die, unsigned attribute);

// `otherwise` if the attribute is absent or no constant.
uint64_t die_number(Dwarf_Die die, unsigned attribute, uint64_t otherwise);

// These two also look in the abstract entry and the declaration. Strings last as the image does.
const char *die_string(struct die_reader *reader, Dwarf_Die die, unsigned attribute);
Dwarf_Die die_reference(struct die_reader *reader, Dwarf_Die die, unsigned attribute);

// The root of the unit that holds `die`.
Dwarf_Die die_unit(Dwarf_Die die);

// For a DIE of the reader's own unit.
void die_add_ranges(struct die_reader *reader, Dwarf_Die die, struct range_table *table,
                    uint32_t owner);

// Steps through the places that an attribute gives. Begin with a zeroed one.
struct die_location {
    code_address start, end; // all addresses, where there is no list
    Dwarf_Op *operations;
    size_t count;
    ptrdiff_t next;
    Dwarf_Addr base;
};

bool die_next_location(struct die_reader *reader, Dwarf_Die die, unsigned attribute,
                       struct die_location *location);

// Of a variable that is always at one address; otherwise zero.
code_address die_fixed_address(struct die_reader *reader, Dwarf_Die die);
