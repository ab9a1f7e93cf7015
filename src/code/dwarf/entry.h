// The entries (DIEs) of a unit. Each starts with the code of an abbreviation, which lists the names
// and forms of its attributes.
#pragma once

#include "base/vector.h"
#include "code/dwarf/form.h"

// The attributes that are of use here.
enum attribute {
    AT_OTHER,
    AT_NAME,
    AT_LINKAGE_NAME,
    AT_LOW_PC,
    AT_HIGH_PC,
    AT_RANGES,
    AT_ABSTRACT_ORIGIN,
    AT_SPECIFICATION,
    AT_DECL_FILE,
    AT_DECL_LINE,
    AT_DECL_COLUMN,
    AT_CALL_FILE,
    AT_CALL_LINE,
    AT_CALL_COLUMN,
    AT_DISCRIMINATOR,
    AT_STMT_LIST,
    AT_COMP_DIR,
    AT_LANGUAGE,
    AT_PRODUCER,
    AT_DWO_NAME,
    AT_DWO_ID,
    AT_ADDR_BASE,
    AT_STR_OFFSETS_BASE,
    AT_RNGLISTS_BASE,
    AT_GNU_RANGES_BASE,
    ATTRIBUTES
};

struct dwarf_entry {
    uint32_t present; // a bit for each attribute; the values of the others are not set
    struct dwarf_value values[ATTRIBUTES];
};

static inline bool dwarf_has(const struct dwarf_entry *entry, enum attribute attribute)
{
    return entry->present >> attribute & 1;
}

// Zero and VALUE_NONE if it is absent.
static inline struct dwarf_value dwarf_get(const struct dwarf_entry *entry,
                                           enum attribute attribute)
{
    return dwarf_has(entry, attribute) ? entry->values[attribute] : (struct dwarf_value){0};
}

struct attribute_layout {
    struct dwarf_form form;
    uint8_t attribute;
    uint32_t constant; // the value, where the form stores none
};

struct abbreviation {
    uint64_t code;
    uint32_t tag, present;
    uint32_t first_layout, layout_count;
    uint32_t size; // of all values together, or NO_ID if that varies
    bool has_children;
};

// A zeroed table is empty.
struct abbreviations {
    VECTOR(struct abbreviation) list; // by code
    VECTOR(struct attribute_layout) layouts;
    struct dwarf_encoding encoding;
};

// Reads the table at `cursor`, or if `only_code` is not zero just that abbreviation.
void abbreviations_read(struct abbreviations *table, struct cursor *cursor,
                        struct dwarf_encoding encoding, uint64_t only_code);
void abbreviations_deinit(struct abbreviations *table);

// Reads an entry's code. NULL at the end of a list of siblings, and with an overrun for an
// unknown code.
const struct abbreviation *dwarf_begin_entry(const struct abbreviations *table,
                                             struct cursor *cursor);

// One of these follows.
void dwarf_read_entry(const struct abbreviations *table, const struct abbreviation *abbreviation,
                      struct cursor *cursor, struct dwarf_entry *entry);
void dwarf_skip_entry(const struct abbreviations *table, const struct abbreviation *abbreviation,
                      struct cursor *cursor);
