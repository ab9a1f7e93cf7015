// How an indirect jump computes its target, worked out backwards from the jump. This reads as a
// table of 6 signed entries of 4 bytes, each relative to the table's own address:
//
//     cmp    $5,%edi
//     ja     default
//     lea    table(%rip),%rdx
//     movslq (%rdx,%rdi,4),%rax
//     add    %rdx,%rax
//     jmp    *%rax
#pragma once

#include "code/flow/slicer.h"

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
bool slicer_find_table(struct slicer *slicer, uint32_t jump, struct table_access *access);

// Whether an instruction puts a fixed address into a register.
bool slicer_find_constant(struct slicer *slicer, uint32_t instruction, code_address *address);
