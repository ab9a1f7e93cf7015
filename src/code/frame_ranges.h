// Where functions begin and end according to .eh_frame, which stripping leaves in place.
#pragma once

#include "code/elf_file.h"
#include "code/symbol_list.h"

// Zeroed, it has no ranges.
struct frame_ranges {
    const struct elf_file *file;
    struct bytes table;      // the linker's sorted index in .eh_frame_hdr, searched in place
    struct symbol_list list; // all ranges, where there is no such index
};

void frame_ranges_init(struct frame_ranges *ranges, const struct elf_file *file);
void frame_ranges_deinit(struct frame_ranges *ranges);

// Gives an unnamed symbol.
bool frame_ranges_find(const struct frame_ranges *ranges, code_address address,
                       struct symbol *symbol);

// The first start above `address`, or UINT64_MAX.
code_address frame_ranges_next_start(const struct frame_ranges *ranges, code_address address);
