// A one-line bar chart of the samples over time, on which the user can choose a range. The help
// calls it the strip.
#pragma once

#include "tui/display.h"

struct browser;

struct time_chart {
    struct area bars; // as last drawn; no columns if there is no chart
    double *heights;  // for each column from 0 to 1, or NULL until they are next drawn
    uint64_t origin;  // the time of the recording's first sample

    bool is_choosing, has_anchor;
    size_t cursor, anchor; // columns
};

// Forgets the heights, since the samples have changed.
void time_chart_release(struct time_chart *chart);

// Draws into the first row of the area. Gives false if the samples have no times.
bool time_chart_draw(struct browser *browser, struct area area);

void time_chart_begin_choice(struct browser *browser);

// Each gives false for input that is not the chart's.
bool time_chart_take_key(struct browser *browser, uint32_t key);
bool time_chart_take_mouse(struct browser *browser, struct user_input mouse);

// The time that the user has marked so far.
struct time_span time_chart_choice(const struct browser *browser);

// As in "1.20 s to 3.45 s", counted from the recording's first sample.
void time_chart_describe(const struct time_chart *chart, struct time_span span, enum style style,
                         struct line *line);
