// Finds the entries of a skeleton unit: in the package (.dwp) beside the binary, or in the .dwo
// file that the compiler left.
#pragma once

#include "code/dwarf/unit.h"

// The files that the skeletons of one binary lead to, each opened once. A zeroed one has none.
struct split_files {
    struct once package_once;
    struct dwarf_file *package; // NULL if there is none

    pthread_mutex_t lock;
    MAP(struct {
        struct dwo_identity {
            uint64_t device, inode;
            const uint8_t *archived;
        } key;
        struct dwo_file *file;
    }) dwo_files;
};

// After the units that came from them.
void split_files_deinit(struct split_files *files);

// NULL if `skeleton` is an ordinary unit, and with a report if its split unit is not found.
struct dwarf_unit *split_unit_find(struct dwarf_unit *skeleton, struct split_files *files);

// Accepts NULL.
void split_unit_destroy(struct dwarf_unit *unit);
