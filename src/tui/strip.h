// The strip of samples over time, and the choosing of a range on it.
#pragma once

#include "tui/display.h"

struct browser;

struct strip {
    struct area bars; // as last drawn; no columns if there is no strip
    double *heights;  // for each column from 0 to 1, or NULL until they are next drawn
    uint64_t origin;  // the time of the recording's first sample

    bool is_choosing, has_anchor;
    size_t cursor, anchor; // columns
};

// Forgets the heights, since the samples have changed.
void strip_release(struct strip *strip);

// Draws into the first row of the area. Gives false if the samples have no times.
bool strip_draw(struct browser *browser, struct area area);

void strip_begin_choice(struct browser *browser);

// Each gives false for input that is not the strip's.
bool strip_take_key(struct browser *browser, uint32_t key);
bool strip_take_mouse(struct browser *browser, struct user_input mouse);

// The time that the user has marked so far.
struct time_span strip_choice(const struct browser *browser);

// As in "1.20 s to 3.45 s", counted from the recording's first sample.
void strip_describe(const struct strip *strip, struct time_span span, enum style style,
                    struct line *line);
