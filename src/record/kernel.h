// The running kernel: where it and its modules lie, and the names of what the samples hit in them.
#pragma once

#include "record/data_file.h"

struct kernel_module {
    char *name;
    runtime_address start, end;
};

// /proc/kallsyms, as far as it has been read.
struct symbol_reader {
    int descriptor; // open once `text` has a capacity
    struct buffer text;
    struct bytes lines; // the whole ones
    bool is_at_end;
};

// A zeroed one is ready.
struct kernel {
    runtime_address text;                 // zero if it is hidden from us
    const char *text_symbol;              // the one at that address
    VECTOR(struct kernel_module) modules; // by address
    MAP(struct { runtime_address key; }) hits;
    runtime_address highest_hit; // all ones after a hit below `text`, which may be listed last
    struct symbol_reader symbols;
};

void kernel_write_mappings(struct kernel *kernel, struct data_file *file, record_warning *warn);

static inline void kernel_note_hit(struct kernel *kernel, runtime_address address)
{
    map_entry(&kernel->hits, address);
    kernel->highest_hit =
        MAXIMUM(kernel->highest_hit, address < kernel->text ? UINT64_MAX : address);
}

// Listing its symbols costs the kernel some 50 ms, so they are read no further than the last hit.
// This reads a millisecond's worth of them, which spares the user that wait at the end.
void kernel_read_ahead(struct kernel *kernel);

void kernel_carry_symbols(struct kernel *kernel, struct data_file *file);

void kernel_carry_vdso(struct data_file *file);

// Reads the vdso of a 32-bit process from its memory, also into `vdso`. False if it cannot.
bool kernel_carry_vdso_32(struct data_file *file, const struct perf_mmap *mmap,
                          struct buffer *vdso);
void kernel_deinit(struct kernel *kernel);
