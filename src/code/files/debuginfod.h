// Files from the debuginfod servers that DEBUGINFOD_URLS names.
#pragma once

#include "base/bytes.h"
#include "base/notes.h"

enum file_role {
    ROLE_CODE, // the binary as it ran
    ROLE_DEBUG // its symbol table and DWARF
};

// The path of the downloaded file, to be freed, or NULL. Does nothing unless the variable is set.
char *debuginfod_fetch(struct bytes build_id, enum file_role role);

// The same for a source file of that build, by the absolute name that its DWARF gives.
char *debuginfod_fetch_source(struct bytes build_id, const char *name);

// Says, once, if a file could not be asked for because the library is not installed.
void debuginfod_add_note(struct notes *notes);
