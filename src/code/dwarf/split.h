// Finds the entries of a skeleton unit: in the package (.dwp) beside the binary, or in the .dwo
// file that the compiler left.
#pragma once

#include "code/dwarf/unit.h"

// A zeroed one has not been looked for.
struct dwarf_package {
    struct once once;
    struct dwarf_file *file; // NULL if there is none
};

struct split_unit {
    struct dwarf_unit unit;
    struct dwarf_file *own_file; // NULL when it is in the package
};

// NULL if `skeleton` is an ordinary unit, and with a report if its split unit is not found.
struct split_unit *split_unit_find(struct dwarf_unit *skeleton, struct dwarf_package *package);

// Accepts NULL.
void split_unit_destroy(struct split_unit *split);
