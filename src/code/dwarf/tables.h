// The abbreviations and line programs of one file. Any number of units may name the same one, as
// they do after dwz or link-time optimisation, so each is kept once. Any thread may ask.
#pragma once

#include "code/dwarf/entry.h"
#include "code/dwarf/lines.h"

#define NO_LINE_PROGRAM UINT64_MAX // as an offset, gives an empty program

struct abbreviations_place {
    uint64_t offset;
    struct dwarf_encoding encoding;
} __attribute__((packed)); // a map's key

struct dwarf_tables *dwarf_tables_create(void);
void dwarf_tables_destroy(struct dwarf_tables *tables);

const struct abbreviations *dwarf_abbreviations(struct dwarf_file *file,
                                                struct abbreviations_place place);

// A table that has at least this code. Most are asked for no more than one unit's root, so the
// first to ask gets only that, in the zeroed `own`.
const struct abbreviations *dwarf_abbreviations_with(struct dwarf_file *file,
                                                     struct abbreviations_place place,
                                                     uint64_t code, struct abbreviations *own);

struct line_program *dwarf_line_program(struct dwarf_file *file, uint64_t offset,
                                        const char *directory);
