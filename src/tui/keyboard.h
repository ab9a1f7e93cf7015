// The half of the display by which keys and clicks come in.
#pragma once

#include "tui/display.h"

#include <stdio.h>

struct keyboard {
    FILE *device;
    VECTOR(struct user_input) typed_ahead;
};

// Curses must already be reading from `device`, which the keyboard closes in the end.
void keyboard_init(struct keyboard *keyboard, FILE *device);
void keyboard_deinit(struct keyboard *keyboard);

// As display_read and display_wants_to_stop.
struct user_input keyboard_read(struct keyboard *keyboard);
bool keyboard_wants_to_stop(struct keyboard *keyboard);
