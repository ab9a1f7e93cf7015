// Which script a position belongs to, where node has garbled the file's name in a line table.
//
// Only the name's length survives. Optimised code holds functions inlined from other scripts, whose
// paths can have the same length. Baseline code inlines nothing, so its tables tell which
// positions each script has.
#pragma once

#include "base/map.h"
#include "base/string_pool.h"
#include "format/jit/dump.h"

// A zeroed index is empty.
struct garbled_files {
    struct string_pool paths;
    MAP(struct script_entry) entries;
};

void garbled_files_deinit(struct garbled_files *scripts);

// Learns what it can from one compilation. The other arguments are those of jitdump_read_lines.
void garbled_files_learn(struct garbled_files *scripts, struct jitdump_dialect dialect,
                         const uint8_t *record, const char *name, uint64_t size);

// The file of a line with a garbled name; empty if that cannot be told.
struct bytes garbled_files_find(struct garbled_files *scripts, const struct jitdump_line *line);
