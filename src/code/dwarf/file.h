// The DWARF sections of one ELF file, each inflated as far as it is needed.
#pragma once

#include "code/dwarf/context.h"
#include "code/dwarf/inflation.h"
#include "code/elf/elf_file.h"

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
    // Only libdw reads these.
    SECTION_LOC,
    SECTION_LOCLISTS,
    SECTION_TYPES,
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
    struct inflation *inflation; // says how many of the bytes are there yet; NULL if all are
    uint8_t *relocated;
    atomic_bool is_damaged;
    _Atomic uint64_t bytes_read;
};

struct dwarf_file {
    struct dwarf_context *context;
    const struct elf_file *elf;
    struct elf_file *own_elf;
    struct dwarf_content sections[DWARF_SECTIONS];
    struct dwarf_tables *tables;

    // unit.c fills and empties these.
    pthread_mutex_t units_lock;
    VECTOR(struct listed_unit {
        uint64_t offset;
        struct dwarf_unit *unit;
    }) units;
    uint64_t listed_size; // of .debug_info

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

// What follows ".debug_" in its name.
const char *dwarf_section_name(enum dwarf_section section);

// As stored. Zero if it is not compressed.
size_t dwarf_compressed_size(const struct dwarf_file *file, enum dwarf_section section);

// Inflates nothing.
size_t dwarf_section_size(struct dwarf_file *file, enum dwarf_section section);

// What the section has of these bytes; none if they cannot be inflated.
struct bytes dwarf_section_part(struct dwarf_file *file, enum dwarf_section section,
                                uint64_t offset, uint64_t size);

static inline struct cursor dwarf_part_cursor(struct dwarf_file *file, enum dwarf_section section,
                                              uint64_t offset, uint64_t size)
{
    return cursor_over(dwarf_section_part(file, section, offset, size), file->elf->swapped);
}

// To the section's end.
static inline struct cursor dwarf_cursor(struct dwarf_file *file, enum dwarf_section section,
                                         uint64_t offset)
{
    return dwarf_part_cursor(file, section, offset, UINT64_MAX);
}

// Of the unit that begins at `offset`, with its length; zero if the section does not hold it.
uint64_t dwarf_unit_size(struct dwarf_file *file, enum dwarf_section section, uint64_t offset);

// Goes on inflating, though nobody has asked, while `is_wanted` is not zero.
void dwarf_read_ahead(struct dwarf_file *file, enum dwarf_section section,
                      const atomic_size_t *is_wanted);

// Lists and tables may overlap, so that reading each once could take quadratic time and memory.
// Their readers count what they read, and ask first. A refusal is reported as damage.
bool dwarf_may_read(struct dwarf_file *file, enum dwarf_section section);
void dwarf_count_read(struct dwarf_file *file, enum dwarf_section section, size_t size);

// The file into which dwz moved what several binaries have in common, or NULL.
struct dwarf_file *dwarf_shared_file(struct dwarf_file *file);
bool dwarf_has_shared_file(const struct dwarf_file *file); // whether it names one

void dwarf_report_damage(struct dwarf_file *file, enum dwarf_section section);
