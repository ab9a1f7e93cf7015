// An instruction in words: its text with names for addresses, and what there is to remark on.
#pragma once

#include "view/listing/listing.h"

// A zeroed spelling is empty, and can be used for one instruction after another.
struct spelling {
    struct instruction_text text; // empty if the code's bytes are missing
    struct buffer address;        // replaces the text's own, unless it is empty
    bool address_is_label;
    struct buffer remark;
    const char *skid_cause; // or NULL
};

void spelling_deinit(struct spelling *spelling);

// The name, or only its start if it is too long to be given with each instruction. NULL stays NULL.
const char *repeatable_name(const char *name, struct arena *arena);

// For readers.
void spell_row(const struct listing *listing, uint32_t row, struct spelling *spelling);

// For programs, as objdump has it: "call 0x1030 <puts@plt>". Adds nothing where there is no code.
void add_plain_text(struct buffer *text, const struct listing *listing, uint32_t instruction);

// What stands before a row's colon, if anything does.
void add_label(struct buffer *text, const struct listing *listing, uint32_t row);
