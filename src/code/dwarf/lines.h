// A line program: a list of files, and instructions for a machine that emits a row for each address
// at which the position changes.
//
// The rows are not kept: there are about as many as instructions. The program is run once, and the
// machine's state is saved every few rows; a look-up resumes from the state before its address.
#pragma once

#include "code/dwarf/file.h"
#include "code/dwarf/form.h"

struct line_row {
    code_address address;
    uint32_t file, line, column, discriminator;
};

struct line_checkpoint {
    struct line_row row;
    size_t left; // of the instructions
};

struct line_file {
    const char *name; // NULL if it is unknown
    uint64_t folder;
    const uint8_t *md5;
    struct named_source *_Atomic source;
};

// Set the first three members and zero the rest. Any thread may then use it.
struct line_program {
    struct dwarf_file *file; // NULL for a unit that has no program
    uint64_t offset;
    const char *directory; // the unit's; from DWARF 5 on a program has its own

    struct once header_once;
    struct dwarf_encoding encoding;
    uint8_t instruction_size, line_range, opcode_base;
    int8_t line_base;
    struct bytes operand_counts, instructions;
    struct cursor lists;

    struct once lists_once;
    VECTOR(struct line_file) folders, files;

    struct once run_once;
    VECTOR(struct line_checkpoint) checkpoints;
    struct range_table sequences; // owned by their index in `spans`
    VECTOR(struct checkpoint_span {
        uint32_t first, count;
    }) spans; // within each, addresses ascend
};

void line_program_deinit(struct line_program *program);

// These three read what they need.
void line_program_run(struct line_program *program);
struct source_position line_program_find(struct line_program *program, code_address address);
struct named_source *line_program_source(struct line_program *program, uint64_t file); // or NULL

// For line_files.c.
void line_program_read_header(struct line_program *program);
