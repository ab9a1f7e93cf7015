// Linux's list of its symbols, as in /proc/kallsyms and System.map:
//
//     ffffffff81000000 T _text
//     ffffffffc0a01010 t ext4_open<tab>[ext4]
//
// The kernel's own lines come first, in order of address, and a profile needs a few hundred of over
// 100,000. So the text is searched in place. Only a list that is out of order is copied and sorted.
#pragma once

#include "base/buffer.h"
#include "base/bytes.h"

enum {
    // In a list that leaves symbols out, the type of a line that only ends the symbol before it.
    KALLSYMS_GAP = '-'
};

// A zeroed list is empty.
struct kallsyms {
    struct bytes lines;        // searched: all valid, and in order
    struct bytes module_lines; // holds every line of a module, and maybe others
    struct buffer sorted_copy;
};

struct kallsyms_symbol {
    uint64_t address;
    uint64_t size; // the distance to the next one
    struct bytes name;
    bool is_code;
};

// Borrows `text`. The order of one that the kernel wrote is checked only here and there.
void kallsyms_init(struct kallsyms *list, struct bytes text, bool is_from_kernel);

// The symbols of one module, copied out of `all`.
void kallsyms_init_module(struct kallsyms *list, const struct kallsyms *all, const char *module);

void kallsyms_deinit(struct kallsyms *list);

// Readers without privilege get a list whose addresses are all zero.
bool kallsyms_has_addresses(const struct kallsyms *list);

// The last symbol at or before `address`. Of several at one address that is the last, as in perf.
bool kallsyms_find(const struct kallsyms *list, uint64_t address, struct kallsyms_symbol *symbol);

// The address of the first symbol of this name, or of the first code; zero if there is none.
uint64_t kallsyms_address_of(const struct kallsyms *list, const char *name);
uint64_t kallsyms_first_code(const struct kallsyms *list);
