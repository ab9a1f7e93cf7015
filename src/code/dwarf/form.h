// How DWARF stores one value. Each of its fifty forms is a meaning and a way to read the bytes.
#pragma once

#include "base/bytes.h"

struct dwarf_encoding {
    uint16_t version;
    uint8_t address_size, offset_size;
};

enum value_kind {
    VALUE_NONE,
    VALUE_NUMBER, // also an offset in a section that the attribute implies
    VALUE_BYTES,
    VALUE_ADDRESS,
    VALUE_ADDRESS_INDEX,
    VALUE_LIST_INDEX,
    VALUE_STRING,
    VALUE_STRING_INDEX,
    VALUE_STRING_OFFSET,
    VALUE_LINE_STRING_OFFSET,
    VALUE_SHARED_STRING_OFFSET,
    VALUE_UNIT_REFERENCE,
    VALUE_FILE_REFERENCE,
    VALUE_SHARED_REFERENCE
};

enum value_storage {
    STORED_UNKNOWN,
    STORED_FIXED,    // in `size` bytes
    STORED_UNSIGNED, // LEB128
    STORED_SIGNED,
    STORED_STRING,
    STORED_BLOCK,   // after its length, which takes `size` bytes or for zero is LEB128
    STORED_INDIRECT // after its form
};

struct dwarf_form {
    uint8_t kind, storage, size;
};

struct dwarf_value {
    union {
        uint64_t number;
        const char *string;
        const uint8_t *bytes; // sixteen
    };
    enum value_kind kind;
};

struct dwarf_form dwarf_form_of(uint64_t form, struct dwarf_encoding encoding);

// An unknown form overruns the cursor, since nothing after it can be found.
struct dwarf_value dwarf_read_value(struct cursor *cursor, struct dwarf_form form,
                                    struct dwarf_encoding encoding);

// An unsigned number of up to eight bytes.
uint64_t dwarf_read_fixed(struct cursor *cursor, size_t size);

// A unit begins with the length of its rest, whose form also tells the size of its offsets.
uint64_t dwarf_read_length(struct cursor *section, uint8_t *offset_size);

// Reads that length, and takes the rest.
struct cursor dwarf_take_unit(struct cursor *section, uint8_t *offset_size);

static inline unsigned dwarf_length_size(uint8_t offset_size)
{
    return offset_size == 8 ? 12 : 4;
}
