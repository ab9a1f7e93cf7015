// Writes the jitdump of this process. Any thread may call these.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Begins a new dump, unless one is being written. False if it cannot.
bool dump_open(void);

// False once the dump has been deleted or could take no more. That is how a recorder stops us.
bool dump_is_wanted(void);

// `lines` is the body of a line table's record, and may be empty.
void dump_add_code(const char *name, const void *code, size_t size, const void *lines,
                   size_t lines_size);

// Says that some code is gone, so that its address may be used again.
void dump_note_unload(void);
