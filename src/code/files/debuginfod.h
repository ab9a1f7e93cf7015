// Files from the debuginfod servers that DEBUGINFOD_URLS names.
#pragma once

#include "base/bytes.h"
#include "base/notes.h"

#include <stdatomic.h>

// Zeroed, it is ready. Any thread may fetch.
struct debuginfod {
    atomic_bool lacks_library; // and a file was to be asked for
};

enum file_role {
    ROLE_CODE, // the binary as it ran
    ROLE_DEBUG // its symbol table and DWARF
};

// The path of the downloaded file, to be freed, or NULL. Does nothing unless the variable is set.
char *debuginfod_fetch(struct debuginfod *servers, struct bytes build_id, enum file_role role);

// The same for a source file of that build, by the absolute name that its DWARF gives.
char *debuginfod_fetch_source(struct debuginfod *servers, struct bytes build_id, const char *name);

// Says, once, if a file could not be asked for because the library is not installed.
void debuginfod_add_note(const struct debuginfod *servers, struct notes *notes);
