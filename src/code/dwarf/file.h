// The DWARF sections of one ELF file, each inflated when a thread first needs it.
#pragma once

#include "code/dwarf/context.h"
#include "code/elf_file.h"

enum dwarf_section {
    SECTION_INFO,
    SECTION_ABBREV,
    SECTION_LINE,
    SECTION_STR,
    SECTION_LINE_STR,
    SECTION_STR_OFFSETS,
    SECTION_ADDR,
    SECTION_RANGES,
    SECTION_RNGLISTS,
    SECTION_ARANGES,
    SECTION_CU_INDEX,
    SECTION_FRAME,
    DWARF_SECTIONS
};

// An object file can hold both.
enum dwarf_part {
    DWARF_ORDINARY,
    DWARF_SPLIT // the sections whose names end in .dwo
};

struct dwarf_content {
    struct once once;
    const struct elf_section *stored; // NULL if the file has none
    struct bytes bytes;
    bool is_own; // mapped for it, not part of the file
    atomic_bool is_damaged;
    _Atomic uint64_t bytes_read;
};

struct dwarf_file {
    struct dwarf_context *context;
    const struct elf_file *elf;
    struct elf_file *own_elf;
    struct dwarf_content sections[DWARF_SECTIONS];
    struct dwarf_tables *tables;

    struct once units_once; // unit.c fills and empties these
    struct dwarf_unit *units;
    size_t unit_count;

    struct once shared_once;
    struct dwarf_file *shared;
};

// Borrows `elf`.
struct dwarf_file *dwarf_file_create(struct dwarf_context *context, const struct elf_file *elf,
                                     enum dwarf_part part);

// Takes over `elf`, and gives NULL for NULL.
struct dwarf_file *dwarf_file_adopt(struct dwarf_context *context, struct elf_file *elf,
                                    enum dwarf_part part);

// Accepts NULL.
void dwarf_file_destroy(struct dwarf_file *file);

bool dwarf_is_compressed(const struct dwarf_file *file, enum dwarf_section section);

// None if it is absent or damaged.
struct bytes dwarf_section(struct dwarf_file *file, enum dwarf_section section);

static inline struct cursor dwarf_cursor(struct dwarf_file *file, enum dwarf_section section,
                                         uint64_t offset)
{
    return cursor_over(bytes_from(dwarf_section(file, section), offset), file->elf->swapped);
}

// Lists and tables may overlap, so that reading each once could take quadratic time and memory.
// Their readers count what they read, and ask first. A refusal is reported as damage.
bool dwarf_may_read(struct dwarf_file *file, enum dwarf_section section);
void dwarf_count_read(struct dwarf_file *file, enum dwarf_section section, size_t size);

// The file into which dwz moved what several binaries have in common, or NULL.
struct dwarf_file *dwarf_shared_file(struct dwarf_file *file);

void dwarf_report_damage(struct dwarf_file *file, enum dwarf_section section);
