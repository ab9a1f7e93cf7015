#include "tui/time_chart.h"

#include "query/activity.h"
#include "tui/state.h"

#include <math.h>

enum {
    LEVELS = 6,
    COLUMNS_PER_LEAP = 10
};

void time_chart_release(struct time_chart *chart)
{
    free(chart->heights);
    chart->heights = NULL;
}

// With enough decimals to tell a hundredth of the span.
static char *format_time(const struct time_chart *chart, uint64_t time, struct time_span span)
{
    int decimals = 1;
    for (uint64_t length = 10000000000; decimals < 9 && span.last - span.first < length;
         length /= 10)
        decimals++;
    return string_format("%.*f s", decimals, (double)(time - MINIMUM(time, chart->origin)) / 1e9);
}

void time_chart_describe(const struct time_chart *chart, struct time_span span, enum style style,
                         struct line *line)
{
    SCOPED_FREE char *first = format_time(chart, span.first, span);
    SCOPED_FREE char *last = format_time(chart, span.last, span);
    line_add_format(line, style, "%s to %s", first, last);
}

static size_t first_chosen(const struct time_chart *chart)
{
    return chart->has_anchor ? MINIMUM(chart->anchor, chart->cursor) : chart->cursor;
}

static size_t last_chosen(const struct time_chart *chart)
{
    return chart->has_anchor ? MAXIMUM(chart->anchor, chart->cursor) : chart->cursor;
}

static void draw_bars(const struct time_chart *chart, struct line *line)
{
    static const char *const blocks[LEVELS + 1] = {" ", "▁", "▂", "▃", "▄", "▅", "▆"};
    static const char *const marks[LEVELS + 1] = {" ", "_", ".", ":", "-", "=", "#"};
    for (size_t column = 0; column < chart->bars.width; column++) {
        double height = chart->heights[column];
        long level = height > 0 ? MAXIMUM(lround(height * LEVELS), 1) : 0;
        const char *bar = (line->is_ascii ? marks : blocks)[level];
        if (!chart->is_choosing)
            line_add(line, STYLE_SOURCE, bar);
        else if (column == first_chosen(chart) || column == last_chosen(chart))
            line_add(line, STYLE_SELECTED, line->is_ascii ? "|" : "█");
        else
            line_add(line,
                     column > first_chosen(chart) && column < last_chosen(chart) ? STYLE_SELECTED
                                                                                 : STYLE_FAINT,
                     bar);
    }
}

bool time_chart_draw(struct browser *browser, struct area area)
{
    struct time_chart *chart = &browser->time_chart;
    struct time_span span = browser->open->profile.activity.span;
    SCOPED_FREE char *first = format_time(chart, span.first, span);
    SCOPED_FREE char *last = format_time(chart, span.last, span);
    size_t left = strlen(first) + 2, taken = left + strlen(last) + 2;
    size_t width = span.last && area.width > taken ? area.width - taken : 0;
    if (width != chart->bars.width) {
        time_chart_release(chart);
        chart->is_choosing = false;
    }
    chart->bars = (struct area){.left = left, .top = area.top, .width = width, .height = 1};
    if (!width)
        return false;
    if (!chart->heights)
        chart->heights = selection_activity(&browser->open->selection, width);
    line_add_format(&browser->line, STYLE_FAINT, " %s ", first);
    draw_bars(chart, &browser->line);
    line_add_format(&browser->line, STYLE_FAINT, " %s", last);
    browser_draw(browser, area, 0, (struct stroke){0});
    return true;
}

struct time_span time_chart_choice(const struct browser *browser)
{
    const struct time_chart *chart = &browser->time_chart;
    return activity_parts(&browser->open->profile.activity, first_chosen(chart), last_chosen(chart),
                          chart->bars.width);
}

void time_chart_begin_choice(struct browser *browser)
{
    struct time_chart *chart = &browser->time_chart;
    chart->is_choosing = chart->bars.width > 0;
    chart->has_anchor = false;
    chart->cursor = 0;
    if (!browser->open->profile.activity.span.last)
        browser_say(browser, "The samples have no time; record with -T");
}

// The first mark is one end of the range, and the second the other.
static void mark(struct browser *browser)
{
    struct time_chart *chart = &browser->time_chart;
    if (!chart->has_anchor) {
        chart->has_anchor = true;
        chart->anchor = chart->cursor;
        return;
    }
    struct zoom zoom = browser->open->zoom;
    zoom.has_time = true;
    zoom.time = time_chart_choice(browser);
    chart->is_choosing = false;
    browser_zoom(browser, zoom);
}

bool time_chart_take_key(struct browser *browser, uint32_t key)
{
    struct time_chart *chart = &browser->time_chart;
    if (!chart->is_choosing)
        return false;
    size_t last = chart->bars.width - 1;
    switch (key) {
    case PRESS_LEFT: chart->cursor -= chart->cursor > 0; break;
    case PRESS_RIGHT: chart->cursor += chart->cursor < last; break;
    case PRESS_PAGE_UP: chart->cursor -= MINIMUM(chart->cursor, COLUMNS_PER_LEAP); break;
    case PRESS_PAGE_DOWN: chart->cursor = MINIMUM(chart->cursor + COLUMNS_PER_LEAP, last); break;
    case PRESS_HOME: chart->cursor = 0; break;
    case PRESS_END: chart->cursor = last; break;
    case PRESS_ENTER:
    case ' ': mark(browser); break;
    case PRESS_ESCAPE:
    case PRESS_BACKSPACE:
    case 'T': chart->is_choosing = false; break;
    default: return chart->is_choosing = false;
    }
    return true;
}

// A range is dragged, or clicked at both ends.
bool time_chart_take_mouse(struct browser *browser, struct user_input mouse)
{
    struct time_chart *chart = &browser->time_chart;
    bool is_press = mouse.kind == INPUT_PRESS && area_holds(chart->bars, mouse.x, mouse.y);
    bool is_release = mouse.kind == INPUT_RELEASE && chart->is_choosing && chart->has_anchor;
    if (!is_press && !is_release)
        return chart->is_choosing = false;
    if (!chart->is_choosing)
        time_chart_begin_choice(browser);
    chart->cursor = MINIMUM(mouse.x - MINIMUM(mouse.x, chart->bars.left), chart->bars.width - 1);
    if (is_press || chart->cursor != chart->anchor)
        mark(browser);
    return true;
}
