// A unit of .debug_info, and the meaning of the values in it. Any thread may use one.
//
// With split DWARF the binary has only a skeleton of each unit, with its lines and addresses; the
// entries are in a split unit in another file.
#pragma once

#include "code/dwarf/tables.h"

// Where the tables that indices refer to begin.
struct unit_bases {
    uint64_t addresses, string_offsets, range_lists, split_ranges;
    code_address code; // what ranges count from
};

// What is known of a unit once it is opened.
struct unit_details {
    struct unit_bases bases;
    struct dwarf_entry root;
    struct line_program *lines;                        // NULL in a split unit
    const struct abbreviations *_Atomic abbreviations; // NULL until they are needed
};

struct dwarf_unit {
    struct dwarf_file *file;
    uint64_t offset, size; // in its section, with the header, from which references count
    uint32_t number;       // among its file's `units`
    struct dwarf_encoding encoding;
    uint8_t type, header_size; // a DW_UT_ value
    uint64_t abbreviations_offset, split_id;

    // Of a split unit: its skeleton, and where its parts of a package's sections begin.
    struct dwarf_unit *skeleton;
    uint64_t abbreviations_part, string_offsets_part, range_lists_part, location_lists_part;

    struct once once;
    struct unit_details *details;

    struct once scopes_once; // index.c makes and destroys them
    struct unit_scopes *scopes;

    struct once nesting_once; // see qualified_name.c
    VECTOR(struct nesting_change) nesting;
};

// Reads the header at `offset` into a zeroed unit. False if there is none.
bool dwarf_unit_init(struct dwarf_unit *unit, struct dwarf_file *file, uint64_t offset);
void dwarf_unit_deinit(struct dwarf_unit *unit);

// Completes the file's `units`, which do not change afterwards.
void dwarf_list_units(struct dwarf_file *file);

// Also those of its shared file. `file` may be NULL.
void dwarf_release_units(struct dwarf_file *file);

// The unit that holds this offset of .debug_info, or NULL. Lists no more units than that takes.
struct dwarf_unit *dwarf_unit_at(struct dwarf_file *file, uint64_t offset);

// Reads its first entry and no more. The functions below do that themselves.
struct unit_details *dwarf_unit_open(struct dwarf_unit *unit);

const struct abbreviations *dwarf_unit_abbreviations(struct dwarf_unit *unit);
struct line_program *dwarf_unit_lines(struct dwarf_unit *unit);

// What ties a skeleton to its split unit.
uint64_t dwarf_unit_split_id(struct dwarf_unit *unit);

static inline struct cursor dwarf_unit_cursor(const struct dwarf_unit *unit, uint64_t offset)
{
    struct cursor cursor = dwarf_part_cursor(unit->file, SECTION_INFO, unit->offset, unit->size);
    cursor_take(&cursor, offset);
    return cursor;
}

// These need the unit open. Strings are NULL where the value is none.
const char *dwarf_string(const struct dwarf_unit *unit, struct dwarf_value value);
const char *dwarf_file_string(struct dwarf_file *file, struct dwarf_value value);
code_address dwarf_address(const struct dwarf_unit *unit, struct dwarf_value value);

// Item `index` of a table of offsets that begins at `base`.
uint64_t dwarf_offset_at(const struct dwarf_unit *unit, enum dwarf_section section, uint64_t base,
                         uint64_t index);

struct dwarf_reference {
    struct dwarf_unit *unit; // NULL if it leads nowhere
    uint64_t offset;         // in that unit
};

// One step on the way from a copy of a function, by its abstract entry, to its declaration.
struct dwarf_reference dwarf_follow_to_declaration(struct dwarf_unit *unit,
                                                   const struct dwarf_entry *entry);

// Gives the entry's tag. One that cannot be read has no attributes.
uint32_t dwarf_read_at(struct dwarf_reference at, struct dwarf_entry *entry);
