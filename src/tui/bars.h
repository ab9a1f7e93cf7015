// The lines around every screen: tabs, the chart and zooms above it, and keys or a prompt below.
#pragma once

#include "tui/state.h"

// Draws what does not depend on the screen, and gives the area that is left for it.
struct area bars_draw_top(struct browser *browser);

// Draws the rest, once the screen is drawn.
void bars_draw_rest(struct browser *browser, const struct screen *screen);

// Shows at once, on the bottom line, what the browser is busy with. `share` is NAN if unknown.
void bars_show_activity(struct browser *browser, const char *activity, double share);

// Adds what the zooms have left, if there are any.
void bars_describe_zoom(const struct browser *browser, struct line *line);

// The key that a click at this column of the top line stands for, or zero.
uint32_t bars_key_at(const struct browser *browser, size_t x);
