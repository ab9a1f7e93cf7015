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
struct v8_scripts {
    struct string_pool paths;
    MAP(struct script_entry) entries;
};

void v8_scripts_deinit(struct v8_scripts *scripts);

// `lines` are those of a baseline compilation of the script.
void v8_scripts_add(struct v8_scripts *scripts, struct bytes script, const jitdump_lines *lines);

// The file of a line with a garbled name; empty if that cannot be told.
struct bytes v8_scripts_find(struct v8_scripts *scripts, const struct jitdump_line *line);
