// Measured amounts in words, with no more digits than a measurement bears.
#pragma once

#include "base/arena.h"

// As in "0.42", "5.9", "12" and "1,234".
const char *amount_text(struct arena *arena, double amount);

// As in "1 byte", "2,048 bytes" and "1.5 MiB".
const char *size_text(struct arena *arena, uint64_t bytes);

// As in "1.9 ns", "250 ms" and "1.5 s".
const char *duration_text(struct arena *arena, double nanoseconds);
