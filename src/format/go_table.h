// The table that Go's runtime reads for its own tracebacks, known as pclntab. Stripping keeps it.
//
// It lists the functions by address. Each has a name, and value tables that give a number for every
// instruction: the size of the frame, the file, the line, and the call that was inlined there.
#pragma once

#include "base/bytes.h"

// Each is named after the release that brought it.
enum go_layout {
    GO_1_16 = 1,
    GO_1_18,
    GO_1_20
};

// Zeroed, it has no functions. It borrows its bytes and never changes, so any thread may search it.
struct go_table {
    enum go_layout layout;
    bool swapped;
    uint8_t word_size, instruction_size;
    uint64_t function_count;
    struct bytes names, unit_files, file_names, values, functions;

    // From Go 1.18 on, the table holds offsets from these. They are in the module's data.
    code_address text, function_data;
};

// False unless `bytes` begin with a table's header.
bool go_table_init(struct go_table *table, struct bytes bytes, bool swapped);

// Where the pointers lie in runtime.moduledata, counted in words.
enum go_module_word {
    GO_MODULE_TABLE = 0,
    GO_MODULE_INDEX_LENGTH = 17, // one more than the functions; its capacity follows
    GO_MODULE_TEXT_END = 21,
    GO_MODULE_TEXT = 22,
    GO_MODULE_FUNCTION_DATA_1_18 = 38,
    GO_MODULE_FUNCTION_DATA_1_20 = 40,
};

// Where the last function ends.
code_address go_table_end(const struct go_table *table);

struct go_function {
    code_address start;
    uint64_t size;
    const char *name;
    uint32_t frame_sizes, files, lines, inlining; // value tables; zero where there is none
    uint32_t unit;
    uint32_t first_line;        // zero before Go 1.20
    bool writes_stack_pointer;  // in a way that `frame_sizes` does not tell; false in Go 1.16
    code_address inlined_calls; // an array outside the table; zero if there is none
};

bool go_table_find(const struct go_table *table, code_address address,
                   struct go_function *function);

// The name behind a number from a function's `files`, or NULL.
const char *go_file_name(const struct go_table *table, const struct go_function *function,
                         int32_t file);

// Reads a value table, one run of instructions with the same value at a time.
struct go_run {
    uint64_t start, end; // offsets in the function
    int32_t value;
    struct cursor rest;
};

// Gives what comes before the first run.
struct go_run go_runs(const struct go_table *table, uint32_t value_table);
bool go_next_run(const struct go_table *table, struct go_run *run);

struct go_inlined_call {
    const char *name;
    uint32_t call_offset; // of an instruction that has the call's line, and its caller's inlining
    uint32_t first_line;  // of the callee; zero before Go 1.20
};

// `calls` are the bytes at a function's `inlined_calls`, and `index` is from its `inlining`.
bool go_read_inlined_call(const struct go_table *table, struct bytes calls, uint32_t index,
                          struct go_inlined_call *call);
