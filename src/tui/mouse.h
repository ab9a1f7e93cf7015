// The two forms in which terminals report the mouse, after xterm.
//
// Curses can read these too, but of reports that come at once it keeps only a few, and gives the
// last first. A tap on a touchpad, or a click over a network, is such a pair.
#pragma once

#include "tui/display.h"

#include <stdio.h>

#define MOUSE_BYTES_PREFIX "\033[M"
#define MOUSE_DECIMAL_PREFIX "\033[<"

// Each reads the rest of a report, after its prefix, and no further.
struct user_input mouse_read_bytes(FILE *keyboard);
struct user_input mouse_read_decimal(FILE *keyboard);
