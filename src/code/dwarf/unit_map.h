// From an address to the unit that describes it. Any thread may ask.
//
// .debug_aranges answers without a look at any other unit, so .debug_info need be inflated no
// further than the answer. clang writes none, so it may cover only some units: the first address
// that it lacks has all the others opened.
#pragma once

#include "code/dwarf/unit.h"

// Set the file and zero the rest.
struct unit_map {
    struct dwarf_file *file;

    struct once sets_once;
    VECTOR(struct address_set {
        uint64_t unit_offset;
        struct dwarf_unit *_Atomic unit; // NULL until it is needed
    }) sets;
    struct range_table set_ranges;

    struct once others_once;
    struct range_table other_ranges; // owned by the units' numbers
};

void unit_map_deinit(struct unit_map *map);

// NULL if there is none. Opening the other units takes up to `jobs` workers.
struct dwarf_unit *unit_map_find(struct unit_map *map, code_address address, unsigned jobs);
