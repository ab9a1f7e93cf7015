#include "tui/strip.h"

#include "query/activity.h"
#include "tui/state.h"

#include <math.h>

enum {
    LEVELS = 6,
    COLUMNS_PER_LEAP = 10
};

void strip_release(struct strip *strip)
{
    free(strip->heights);
    strip->heights = NULL;
}

// With enough decimals to tell a hundredth of the span.
static char *format_time(const struct strip *strip, uint64_t time, struct time_span span)
{
    int decimals = 1;
    for (uint64_t length = 10000000000; decimals < 9 && span.last - span.first < length;
         length /= 10)
        decimals++;
    return string_format("%.*f s", decimals, (double)(time - MINIMUM(time, strip->origin)) / 1e9);
}

void strip_describe(const struct strip *strip, struct time_span span, enum style style,
                    struct line *line)
{
    SCOPED_FREE char *first = format_time(strip, span.first, span);
    SCOPED_FREE char *last = format_time(strip, span.last, span);
    line_add_format(line, style, "%s to %s", first, last);
}

static size_t first_chosen(const struct strip *strip)
{
    return strip->has_anchor ? MINIMUM(strip->anchor, strip->cursor) : strip->cursor;
}

static size_t last_chosen(const struct strip *strip)
{
    return strip->has_anchor ? MAXIMUM(strip->anchor, strip->cursor) : strip->cursor;
}

static void draw_bars(const struct strip *strip, struct line *line)
{
    static const char *const blocks[LEVELS + 1] = {" ", "▁", "▂", "▃", "▄", "▅", "▆"};
    static const char *const marks[LEVELS + 1] = {" ", "_", ".", ":", "-", "=", "#"};
    for (size_t column = 0; column < strip->bars.width; column++) {
        double height = strip->heights[column];
        long level = height > 0 ? MAXIMUM(lround(height * LEVELS), 1) : 0;
        const char *bar = (line->is_ascii ? marks : blocks)[level];
        if (!strip->is_choosing)
            line_add(line, STYLE_SOURCE, bar);
        else if (column == first_chosen(strip) || column == last_chosen(strip))
            line_add(line, STYLE_SELECTED, line->is_ascii ? "|" : "█");
        else
            line_add(line,
                     column > first_chosen(strip) && column < last_chosen(strip) ? STYLE_SELECTED
                                                                                 : STYLE_FAINT,
                     bar);
    }
}

bool strip_draw(struct browser *browser, struct area area)
{
    struct strip *strip = &browser->strip;
    struct time_span span = browser->open->profile.activity.span;
    SCOPED_FREE char *first = format_time(strip, span.first, span);
    SCOPED_FREE char *last = format_time(strip, span.last, span);
    size_t left = strlen(first) + 2, taken = left + strlen(last) + 2;
    size_t width = span.last && area.width > taken ? area.width - taken : 0;
    if (width != strip->bars.width) {
        strip_release(strip);
        strip->is_choosing = false;
    }
    strip->bars = (struct area){left, area.top, width, 1};
    if (!width)
        return false;
    if (!strip->heights)
        strip->heights = selection_activity(&browser->open->selection, width);
    line_add_format(&browser->line, STYLE_FAINT, " %s ", first);
    draw_bars(strip, &browser->line);
    line_add_format(&browser->line, STYLE_FAINT, " %s", last);
    browser_draw(browser, area, 0, (struct stroke){0});
    return true;
}

struct time_span strip_choice(const struct browser *browser)
{
    const struct strip *strip = &browser->strip;
    return activity_parts(&browser->open->profile.activity, first_chosen(strip), last_chosen(strip),
                          strip->bars.width);
}

void strip_begin_choice(struct browser *browser)
{
    struct strip *strip = &browser->strip;
    strip->is_choosing = strip->bars.width > 0;
    strip->has_anchor = false;
    strip->cursor = 0;
    if (!browser->open->profile.activity.span.last)
        browser_say(browser, "The samples have no time; record with -T");
}

// The first mark is one end of the range, and the second the other.
static void mark(struct browser *browser)
{
    struct strip *strip = &browser->strip;
    if (!strip->has_anchor) {
        strip->has_anchor = true;
        strip->anchor = strip->cursor;
        return;
    }
    struct zoom zoom = browser->open->zoom;
    zoom.has_time = true;
    zoom.time = strip_choice(browser);
    strip->is_choosing = false;
    browser_zoom(browser, zoom);
}

bool strip_take_key(struct browser *browser, uint32_t key)
{
    struct strip *strip = &browser->strip;
    if (!strip->is_choosing)
        return false;
    size_t last = strip->bars.width - 1;
    switch (key) {
    case PRESS_LEFT: strip->cursor -= strip->cursor > 0; break;
    case PRESS_RIGHT: strip->cursor += strip->cursor < last; break;
    case PRESS_PAGE_UP: strip->cursor -= MINIMUM(strip->cursor, COLUMNS_PER_LEAP); break;
    case PRESS_PAGE_DOWN: strip->cursor = MINIMUM(strip->cursor + COLUMNS_PER_LEAP, last); break;
    case PRESS_HOME: strip->cursor = 0; break;
    case PRESS_END: strip->cursor = last; break;
    case PRESS_ENTER:
    case ' ': mark(browser); break;
    case PRESS_ESCAPE:
    case PRESS_BACKSPACE:
    case 'T': strip->is_choosing = false; break;
    default: return strip->is_choosing = false;
    }
    return true;
}

// A range is dragged, or clicked at both ends.
bool strip_take_mouse(struct browser *browser, struct user_input mouse)
{
    struct strip *strip = &browser->strip;
    bool is_press = mouse.kind == INPUT_PRESS && area_holds(strip->bars, mouse.x, mouse.y);
    bool is_release = mouse.kind == INPUT_RELEASE && strip->is_choosing && strip->has_anchor;
    if (!is_press && !is_release)
        return strip->is_choosing = false;
    if (!strip->is_choosing)
        strip_begin_choice(browser);
    strip->cursor = MINIMUM(mouse.x - MINIMUM(mouse.x, strip->bars.left), strip->bars.width - 1);
    if (is_press || strip->cursor != strip->anchor)
        mark(browser);
    return true;
}
