// Lines and inlined calls from Go's own table, for code that no DWARF describes.
#pragma once

#include "code/dwarf/context.h"
#include "code/go/table.h"

// Zeroed, it is ready. A function is read when it is first asked for. Any thread may ask.
struct go_lines {
    pthread_mutex_t lock;
    struct arena arena;
    MAP(struct {
        code_address key; // where the function starts
        struct go_function_lines *lines;
    }) functions;
};

void go_lines_deinit(struct go_lines *lines);

// All zero outside Go's code. Files get their names in `context`.
struct debug_location go_lines_find(struct go_lines *lines, struct dwarf_context *context,
                                    const struct elf_file *file, const struct go_table *table,
                                    code_address address);
