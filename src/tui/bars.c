#include "tui/bars.h"

#include "base/text.h"
#include "code/names/short_name.h"
#include "tui/shaping.h"
#include "tui/tables.h"

#include <math.h>

enum {
    LEAST_HEIGHT_FOR_STRIP = 10,
    WIDEST_PHRASE = 40,
    WIDTH_OF_NOTES = sizeof " ! 99 notes " - 1
};

static struct area bottom_line(const struct browser *browser)
{
    return area_below(browser->whole, MAXIMUM(browser->whole.height, 2) - 1);
}

// Draws the browser's line so that it ends at the area's right edge.
static void draw_at_right(struct browser *browser, struct area area)
{
    size_t width = MINIMUM(browser->line.width, area.width);
    browser_draw(
        browser,
        (struct area){
            .left = area.width - width, .top = area.top, .width = width, .height = area.height},
        0, (struct stroke){0});
}

static void add_separator(struct line *line, size_t start)
{
    line_add(line, STYLE_PLAIN, line->width > start ? ", " : "");
}

void bars_describe_zoom(const struct browser *browser, struct line *line)
{
    const struct zoom *zoom = &browser->open->zoom;
    if (zoom_is_empty(zoom))
        return;
    line_add(line, STYLE_PLAIN, zoom_narrows(zoom) ? "Only " : "Stacks: ");
    size_t start = line->width;
    if (zoom->thread.thread_name)
        line_add(line, STYLE_NOTE, zoom->thread.thread_name);
    const struct {
        const char *noun;
        int32_t number, unknown;
    } parts[] = {{"process", zoom->thread.pid, UNKNOWN_TASK},
                 {"thread", zoom->thread.tid, UNKNOWN_TASK},
                 {"CPU", zoom->thread.cpu, UNKNOWN_CPU}};
    for (size_t i = 0; i < ARRAY_LENGTH(parts); i++) {
        if (parts[i].number == parts[i].unknown)
            continue;
        add_separator(line, start);
        line_add_format(line, STYLE_NOTE, "%s %d", parts[i].noun, parts[i].number);
    }
    if (zoom->object) {
        add_separator(line, start);
        line_add(line, STYLE_NOTE, path_base_name(zoom->object));
    }
    if (zoom->has_time) {
        add_separator(line, start);
        time_chart_describe(&browser->time_chart, zoom->time, STYLE_NOTE, line);
    }
    SCOPED(arena_deinit) struct arena arena = {0};
    SCOPED_VECTOR string_list phrases = {0};
    describe_shape(&zoom->shape, &phrases, &arena);
    if (zoom->has_shape && !phrases.count)
        vector_push(&phrases, "as recorded");
    vector_each(phrase, &phrases) {
        add_separator(line, start);
        line_add(line, STYLE_NOTE, shorten_name(*phrase, WIDEST_PHRASE, &arena));
    }
}

struct area bars_draw_top(struct browser *browser)
{
    struct area area = area_below(browser->whole, 1);
    area.height -= area.height > 0;
    bool has_room = browser->whole.height >= LEAST_HEIGHT_FOR_STRIP;
    area = area_below(area, time_chart_draw(browser, has_room ? area : (struct area){0}));
    if (zoom_is_empty(&browser->open->zoom))
        return area;
    line_add(&browser->line, STYLE_PLAIN, " ");
    bars_describe_zoom(browser, &browser->line);
    line_add(&browser->line, STYLE_FAINT, "   ← undoes");
    browser_draw(browser, area, 0, (struct stroke){0});
    return area_below(area, 1);
}

static size_t tab_width(enum tab tab)
{
    return strlen(" 1 ") + strlen(tab_title(tab)) + 1;
}

uint32_t bars_key_at(const struct browser *browser, size_t x)
{
    if (x + WIDTH_OF_NOTES >= browser->whole.width)
        return '!';
    for (enum tab tab = 0; tab < TAB_COUNT; x -= tab_width(tab++)) {
        if (x < tab_width(tab))
            return '1' + tab;
    }
    return 0;
}

static void draw_top_line(struct browser *browser, const struct screen *screen)
{
    struct line *line = &browser->line;
    struct area area = browser->whole;
    for (enum tab tab = 0; tab < TAB_COUNT; tab++) {
        bool is_shown = tab == browser->tab;
        line_add_format(line, is_shown ? STYLE_TITLE : STYLE_FAINT, " %d ", tab + 1);
        line_add(line, is_shown ? STYLE_TITLE : STYLE_PLAIN, tab_title(tab));
        area.width = MINIMUM(tab_width(tab), browser->whole.width - area.left);
        browser_draw(browser, area, 0, (struct stroke){.is_cursor = is_shown});
        area.left += area.width;
    }
    const char *name = path_base_name(input_name(browser->open->recording.inputs.items[0]));
    size_t notes = screen->notes->count;
    if (area.left + text_width(name, line->is_ascii) + WIDTH_OF_NOTES + 2 < browser->whole.width)
        line_add_format(line, STYLE_FAINT, "%s ", name);
    if (notes)
        line_add_format(line, STYLE_NOTE, " ! %zu note%s ", notes, plural_ending(notes));
    draw_at_right(browser, browser->whole);
}

static size_t hint_width(const struct key_hint *hint)
{
    return text_width(hint->key, false) + strlen(hint->meaning) + strlen("    ");
}

static void add_hint(struct line *line, const struct key_hint *hint)
{
    line_add_format(line, STYLE_TITLE, " %s", hint->key);
    line_add_format(line, STYLE_FAINT, " %s  ", hint->meaning);
}

// As many as fit.
static void add_hints(struct line *line, const struct key_hint *hints, size_t width)
{
    for (; hints->key && line->width + hint_width(hints) <= width; hints++)
        add_hint(line, hints);
}

static void add_screen_hints(struct line *line, const struct screen *screen, size_t width)
{
    static const struct key_hint help = {"h", "help"}, quit = {"q", "quit"};
    add_hints(line, screen->hints, width - MINIMUM(width, hint_width(&help) + hint_width(&quit)));
    add_hint(line, &help);
    add_hint(line, &quit);
}

static void add_choice(struct browser *browser)
{
    static const struct key_hint
        for_start[] = {{"← →", "move"}, {"Enter", "start here"}, {"Esc", "cancel"}, {0}},
        for_end[] = {{"← →", "widen"}, {"Enter", "zoom in"}, {"Esc", "cancel"}, {0}};
    struct line *line = &browser->line;
    line_add(line, STYLE_PLAIN, " ");
    time_chart_describe(&browser->time_chart, time_chart_choice(browser), STYLE_SELECTED, line);
    line_add(line, STYLE_PLAIN, "  ");
    add_hints(line, browser->time_chart.has_anchor ? for_end : for_start, browser->whole.width);
}

static void draw_bottom_line(struct browser *browser, const struct screen *screen)
{
    struct line *line = &browser->line;
    struct area area = bottom_line(browser);
    struct stroke stroke = {0};
    if (browser->is_prompting) {
        line_add_format(line, STYLE_TITLE, " %s: ", screen->type->prompt);
        line_add(line, STYLE_PLAIN, buffer_string(&browser->typed));
        line_add(line, STYLE_SELECTED, line->is_ascii ? "_" : "▏");
        stroke.skipped = line->width - MINIMUM(line->width, area.width);
    } else if (browser->time_chart.is_choosing) {
        add_choice(browser);
    } else if (browser->message.count) {
        line_add_format(line, STYLE_TITLE, " %s", buffer_string(&browser->message));
    } else {
        const struct viewport *viewport = screen->viewport;
        line_add_format(line, STYLE_FAINT, "%zu/%zu ",
                        MINIMUM(viewport->cursor + 1, viewport->count), viewport->count);
        size_t room = area.width - MINIMUM(area.width, line->width);
        draw_at_right(browser, area);
        add_screen_hints(line, screen, room);
    }
    browser_draw(browser, area, 0, stroke);
}

void bars_draw_rest(struct browser *browser, const struct screen *screen)
{
    draw_top_line(browser, screen);
    draw_bottom_line(browser, screen);
}

void bars_show_activity(struct browser *browser, const char *activity, double share)
{
    line_add_format(&browser->line, STYLE_TITLE, " %s…", activity);
    if (!isnan(share)) {
        line_add_format(&browser->line, STYLE_PLAIN, " %2.0f%%  ", 100 * share);
        add_hint(&browser->line, &(struct key_hint){"Esc", "stop"});
    }
    line_pad_to(&browser->line, browser->whole.width);
    browser_draw(browser, bottom_line(browser), 0, (struct stroke){0});
    display_show();
}
