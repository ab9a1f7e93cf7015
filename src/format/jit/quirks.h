// What is unusual about the code that some runtime compiles. Only this folder knows which runtime
// does what; the layers above look at the flags, and take names apart with the functions here.
#pragma once

#include "base/buffer.h"
#include "format/jit/dump.h"

// Of one compilation. All zeros is ordinary code.
struct jit_quirks {
    // The code is a copy of the interpreter's entry, so its loops are not the program's.
    bool is_interpreter_entry;
    // The offsets in its line table are those of bytecode, and say nothing of the instructions.
    bool has_bytecode_lines;
    // A loop's first instruction has the line of its statement. Its tests say nothing of that: any
    // check can leave the loop, to deoptimise, and inlined lines look like the function's own.
    bool loops_begin_at_statement;
    const char *why_no_lines; // for the user, if this kind of code never has lines; else NULL
};

// `name` may be NULL. Give a zeroed dialect for code that comes from no jitdump.
struct jit_quirks jit_quirks_of(struct jitdump_dialect dialect, const char *name);

// Adds the name that all compilations of a function share: "JS:sum a.js:1:13" for
// "JS:*sum a.js:1:13". False if the name does not say which tier of a compiler made the code.
bool add_name_without_tier(struct buffer *text, const char *name);

// The function's name as its source has it, such as "sum" above. False if `name` is not wrapped so.
bool jit_source_name(const char *name, struct bytes *function);

// How to get lines from the runtime that gave some code this name. NULL if that is not known.
const char *jit_remedy_for_lines(struct bytes name);

// How to get a whole jitdump, given the part of it that is no whole record.
const char *jit_remedy_for_cut(struct bytes rest);
