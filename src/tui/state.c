#include "tui/state.h"

#include "tui/bars.h"

#include <math.h>

void browser_push(struct browser *browser, struct screen *screen)
{
    vector_push(&browser->stack, screen);
}

void browser_pop(struct browser *browser)
{
    screen_destroy(browser->stack.items[--browser->stack.count]);
}

void browser_show_tab(struct browser *browser, enum tab tab)
{
    while (browser->stack.count)
        browser_pop(browser);
    vector_each(step, &browser->zooms)
        step->stack_count = 0;
    browser->tab = tab;
}

static void release_views(struct browser *browser)
{
    for (enum tab tab = 0; tab < TAB_COUNT; tab++)
        screen_release(browser->tabs[tab]);
    vector_each(screen, &browser->stack)
        screen_release(*screen);
    time_chart_release(&browser->time_chart);
    annotator_deinit(&browser->annotator);
}

static void show_progress(struct progress *progress, const char *activity, uint64_t done,
                          uint64_t total)
{
    struct browser *browser = (struct browser *)progress;
    if (!pace_is_due(&browser->pace))
        return;
    bars_show_activity(browser, activity, total ? (double)done / (double)total : NAN);
    if (display_wants_to_stop(browser->display))
        progress->is_cancelled = true;
}

static bool count_again(struct browser *browser, const struct zoom *zoom, unsigned dimensions)
{
    browser->progress = (struct progress){show_progress};
    browser->pace = pace_begin();
    struct recount recount = {.zoom = *zoom,
                              .dimensions = dimensions | browser->request->least_dimensions};
    if (!open_profile_recount(browser->open, &recount, &browser->progress)) {
        browser_say(browser, "Stopped");
        return false;
    }
    release_views(browser);
    open_profile_adopt(browser->open, &recount);
    return true;
}

bool browser_require(struct browser *browser, unsigned dimensions)
{
    return !(dimensions & ~browser->open->dimensions) ||
           count_again(browser, &browser->open->zoom, dimensions | browser->open->dimensions);
}

bool browser_zoom(struct browser *browser, struct zoom zoom)
{
    struct zoom_step step = {
        .before = browser->open->zoom, .tab = browser->tab, .stack_count = browser->stack.count};
    if (!count_again(browser, &zoom, browser_screen(browser)->dimensions))
        return false;
    vector_push(&browser->zooms, step);
    if (zoom_is_empty(&zoom))
        browser->zooms.count = 0;
    return true;
}

void browser_go_back(struct browser *browser)
{
    const struct zoom_step *step = browser->zooms.count ? vector_last(&browser->zooms) : NULL;
    if (browser->stack.count > (step ? step->stack_count : 0)) {
        browser_pop(browser);
    } else if (!step) {
        browser_say(browser, "This is the top; q quits");
    } else if (count_again(browser, &step->before, browser_screen(browser)->dimensions)) {
        browser->tab = step->tab;
        browser->zooms.count--;
    }
}

void browser_choose_event(struct browser *browser, const char *event)
{
    release_views(browser);
    open_profile_choose_event(browser->open, event);
}

struct annotator *browser_annotator(struct browser *browser)
{
    if (!browser->annotator.analyser.selection)
        annotator_init(&browser->annotator, &browser->open->selection, browser->annotator.settings);
    browser->annotator.analyser.names_cold_data = true;
    return &browser->annotator;
}

void browser_release_tables(struct browser *browser)
{
    for (enum tab tab = 0; tab < TAB_COUNT; tab++)
        screen_release(browser->tabs[tab]);
    vector_each(screen, &browser->stack) {
        if ((*screen)->type->scope != SCOPE_LISTING) // those use no frames, and keep their folds
            screen_release(*screen);
    }
}

uint32_t browser_add_function(struct browser *browser, struct kept_function function)
{
    browser_release_tables(browser);
    open_profile_add_function(browser->open, function);
    return open_profile_find_function(browser->open, function);
}

void browser_prompt(struct browser *browser, const char *text)
{
    browser->is_prompting = true;
    browser->typed.count = 0;
    buffer_add_string(&browser->typed, text);
}

void browser_say(struct browser *browser, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    SCOPED_FREE char *text = string_vformat(format, arguments);
    va_end(arguments);
    browser->message.count = 0;
    buffer_add_string(&browser->message, text);
}
