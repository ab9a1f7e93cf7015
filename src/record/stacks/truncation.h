// A binary can be overwritten just after its process has ended, while its last samples still wait
// to be unwound. Reading the mapped file beyond its new end would then end the recorder with
// SIGBUS.
#pragma once

#include <stdbool.h>

// Call this once, before the functions below.
void truncation_catch(void);

// Between these two, the calling thread reads zeros where a mapped file has lost its content. The
// second gives whether that happened.
void truncation_guard_begin(void);
bool truncation_guard_end(void);
