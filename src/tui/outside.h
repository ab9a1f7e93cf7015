// What the browser does beyond the screen. Each tells the user how it went.
#pragma once

#include "tui/screen.h"

// Writes all lines of a screen to the first hotloop.N.txt that does not exist yet.
void print_screen(struct screen *screen);

void open_editor(struct browser *browser, const char *path, uint32_t line);
