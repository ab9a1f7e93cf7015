// A run takes milliseconds, of which faulting in fresh memory a page at a time would be a fifth.
#pragma once

#include <stdbool.h>

// Makes malloc reuse what is freed and take huge pages. Call it before any thread is started.
void heap_prepare_for_short_run(void);

// Whether a sanitizer will complain of memory that is not freed before the program ends.
bool heap_is_checked_for_leaks(void);
