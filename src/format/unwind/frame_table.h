// The tables from which stacks are unwound: .eh_frame, and its cousin .debug_frame.
//
// Each is a series of entries. An FDE covers one function with a program that says, instruction by
// instruction, where the caller's registers are; a CIE holds what many FDEs share. A table needs
// only its bytes and their address, so it can lie in a file or in a JIT compiler's dump.
#pragma once

#include "base/bytes.h"
#include "base/sort.h"
#include "base/vector.h"

struct frame_section {
    struct bytes bytes;
    code_address address;
    bool is_debug_frame, is_64_bit, swapped;
};

// An FDE, together with its CIE.
struct frame_entry {
    code_address start;
    uint64_t size;
    uint64_t offset; // of the FDE in its section
    struct bytes common_program, program;
    uint64_t code_alignment;
    int64_t data_alignment;
    uint64_t return_register;
    bool is_signal_frame;
};

// Zeroed, it has no entries. Once made it does not change, so any thread may search it.
struct frame_table {
    struct frame_section section;
    struct bytes index; // the linker's, searched in place
    code_address index_base;
    VECTOR(struct sort_item) entries; // where there is no such index: starts, and offsets of FDEs
};

// Reads all of the section's entries once.
void frame_table_init(struct frame_table *table, struct frame_section section);

// Reads nothing but the start of .eh_frame_hdr, and gives false if that holds no usable index.
// The caller then sets the bytes of `table->section`, whose address is known.
bool frame_table_init_indexed(struct frame_table *table, struct frame_section header);

void frame_table_deinit(struct frame_table *table);

bool frame_table_find(const struct frame_table *table, code_address address,
                      struct frame_entry *entry);

// The FDE that lies just before `entry` in the section, if there is one.
bool frame_table_find_previous(const struct frame_table *table, const struct frame_entry *entry,
                               struct frame_entry *previous);

// Whether a frame exists already at the first instruction, which no call then leads to.
bool frame_entry_begins_framed(const struct frame_entry *entry);

// The first start of an entry above `address`, or UINT64_MAX.
code_address frame_table_next_start(const struct frame_table *table, code_address address);
