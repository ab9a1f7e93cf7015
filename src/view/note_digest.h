// The notes that are worth a reader's time. JSON and `hotloop info` have all of them.
#pragma once

#include "base/notes.h"

// Leaves out what concerns under 1% of the `samples` in the answer, what another note implies and
// what the reader can do nothing about. Notes that say the same of several files become one.
struct notes digest_notes(const struct notes *notes, uint64_t samples);
