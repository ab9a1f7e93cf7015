// How an indirect jump comes by its target, worked out from the instructions on its trail.
#pragma once

#include "code/flow/trail.h"

// A jump to base + (entries[index] << shift).
struct table_access {
    code_address address, base;
    uint32_t stride;
    uint8_t entry_size, shift;
    bool is_signed;
    uint64_t count;  // the most entries that the index can reach; zero if nothing bounds it
    bool is_checked; // the code compares the index with `count`, so all of them are cases
};

// Whether an indirect jump takes its target from a table.
bool trail_find_table(struct trail *trail, uint32_t jump, struct table_access *access);

// Whether an instruction puts a fixed address into a register.
bool trail_find_constant(struct trail *trail, uint32_t instruction, code_address *address);
