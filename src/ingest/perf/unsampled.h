// Compares the CPU time that a recording's samples stand for with what was used.
#pragma once

#include "base/notes.h"
#include "format/carried.h"

// Adds a note if much of the time got no samples.
void note_unsampled_time(const struct carried_usage *usage, const char *name, struct notes *notes);
