// The running kernel: where it and its modules lie, and the names of what the samples hit in them.
#pragma once

#include "record/data_file.h"

struct kernel_module {
    char *name;
    runtime_address start, end;
};

// A zeroed one is ready.
struct kernel {
    runtime_address text;                 // zero if it is hidden from us
    const char *text_symbol;              // the one at that address
    VECTOR(struct kernel_module) modules; // by address
    MAP(struct { runtime_address key; }) hits;
};

void kernel_write_mappings(struct kernel *kernel, struct data_file *file, record_warning *warn);

static inline void kernel_note_hit(struct kernel *kernel, runtime_address address)
{
    map_entry(&kernel->hits, address);
}

// Listing its symbols costs the kernel some 50 ms, so this reads no further than the last hit.
void kernel_carry_symbols(struct kernel *kernel, struct data_file *file);

void kernel_carry_vdso(struct data_file *file);

// Reads the vdso of a 32-bit process from its memory, also into `vdso`. False if it cannot.
bool kernel_carry_vdso_32(struct data_file *file, const struct perf_mmap *mmap,
                          struct buffer *vdso);
void kernel_deinit(struct kernel *kernel);
