#include "tui/browser.h"

#include "base/utf8.h"
#include "tui/bars.h"
#include "tui/listing_screen.h"
#include "tui/outside.h"
#include "tui/tables.h"
#include "tui/text_screen.h"

// If the user cancels the counting that a screen needs, the screen shows less. If it cannot, the
// browser goes back to the screen before it.
static struct screen *countable_screen(struct browser *browser)
{
    while (!browser_require(browser, browser_screen(browser)->dimensions)) {
        if (browser_screen(browser)->can_do_without)
            browser_screen(browser)->dimensions = 0;
        else if (browser->stack.count)
            browser_pop(browser);
        else
            browser->tab = TAB_FUNCTIONS;
    }
    return browser_screen(browser);
}

static void draw(struct browser *browser)
{
    struct screen *screen = countable_screen(browser);
    if (screen->type->build)
        screen->type->build(screen);
    browser->whole = display_begin();
    screen->area = bars_draw_top(browser);
    screen->type->draw(screen);
    bars_draw_rest(browser, screen);
    display_show();
}

static void erase_character(struct buffer *text)
{
    while (text->count > 0 && (text->items[--text->count] & 0xc0) == 0x80)
        continue;
}

// Gives false for a key that ends the prompt and then has its usual meaning.
static bool take_typing(struct browser *browser, uint32_t key)
{
    struct buffer *typed = &browser->typed;
    bool is_cancelled = key == PRESS_ESCAPE || (key == PRESS_BACKSPACE && !typed->count);
    bool is_movement = key >= PRESS_UP && key != PRESS_LEFT;
    if (is_cancelled || key == CONTROL('U'))
        typed->count = 0;
    else if (key == PRESS_BACKSPACE)
        erase_character(typed);
    else if (key < PRESS_UP && !character_is_control(key))
        utf8_add(typed, key);
    browser->is_prompting = !is_cancelled && !is_movement && key != PRESS_ENTER;
    struct screen *screen = browser_screen(browser);
    screen->type->take_text(screen, buffer_string(typed), key == PRESS_ENTER || is_movement);
    return !is_movement;
}

// Says what was closed.
static enum text_kind close_text(struct browser *browser)
{
    enum text_kind shown = text_screen_kind(browser_screen(browser));
    if (shown != TEXT_NONE)
        browser_pop(browser);
    return shown;
}

// The key that opens help or notes also closes them.
static void toggle_text(struct browser *browser, enum text_kind kind)
{
    if (close_text(browser) != kind)
        browser_push(browser, text_screen_create(browser_screen(browser), kind));
}

static void toggle_milliseconds(struct browser *browser)
{
    int *unit = &browser->annotator.settings.unit;
    const struct series *series = browser->open->selection.series.items;
    if (*unit != UNIT_MILLISECONDS && !event_is_clock(series->event)) {
        browser_say(browser, "%s is no clock", series->name);
        return;
    }
    *unit = *unit == UNIT_MILLISECONDS ? UNIT_PERCENT : UNIT_MILLISECONDS;
    browser_say(browser, *unit == UNIT_PERCENT ? "Percent" : "Milliseconds");
    browser_release_tables(browser);
    browser->spelling_changes++;
}

static void take_key(struct browser *browser, uint32_t key)
{
    if ((browser->is_prompting && take_typing(browser, key)) || time_chart_take_key(browser, key))
        return;
    struct screen *screen = browser_screen(browser);
    enum action action = action_of_key(screen->type->scope, key);
    if (screen->type->act(screen, action))
        return;
    switch (action) {
    case ACTION_BACK: browser_go_back(browser); break;
    case ACTION_TAB:
        if (key - '1' == TAB_WHY && browser->open->selection.reshaped.hides_frames)
            browser_say(browser, "Why needs all frames, and some are hidden");
        else
            browser_show_tab(browser, key - '1');
        break;
    case ACTION_TIME:
        close_text(browser);
        time_chart_begin_choice(browser);
        break;
    case ACTION_MILLISECONDS: toggle_milliseconds(browser); break;
    case ACTION_NOTES: toggle_text(browser, TEXT_NOTES); break;
    case ACTION_HELP: toggle_text(browser, TEXT_HELP); break;
    case ACTION_PRINT: print_screen(screen); break;
    case ACTION_REDRAW: display_forget(); break;
    case ACTION_QUIT: browser->is_done = true; break;
    default: browser_say(browser, "That key does nothing here; h lists the keys");
    }
}

static void take_mouse(struct browser *browser, struct user_input mouse)
{
    browser->is_prompting = false;
    if (mouse.kind == INPUT_PRESS && area_holds(browser->time_chart.bars, mouse.x, mouse.y))
        close_text(browser);
    if (time_chart_take_mouse(browser, mouse) || mouse.kind == INPUT_RELEASE)
        return;
    uint32_t key = mouse.kind == INPUT_PRESS && mouse.y == 0 ? bars_key_at(browser, mouse.x) : 0;
    struct screen *screen = browser_screen(browser);
    if (key)
        take_key(browser, key);
    else
        screen->type->point(screen, mouse);
}

static void take_input(struct browser *browser, struct user_input input)
{
    if (input.kind != INPUT_NONE && input.kind != INPUT_RELEASE)
        browser->message.count = 0;
    if (input.kind == INPUT_END)
        browser->is_done = true;
    else if (input.kind == INPUT_KEY)
        take_key(browser, input.key);
    else if (input.kind != INPUT_NONE)
        take_mouse(browser, input);
}

void browser_push_listings(struct browser *browser, const subject_list *subjects, const char *noun)
{
    for (size_t i = subjects->count; i-- > 0;)
        browser_push(browser, listing_screen_create(browser, subjects->items[i], NO_ADDRESS));
    if (subjects->count > 1)
        browser_say(browser, "The first of %zu %s; ← goes on to the next", subjects->count, noun);
}

static void open_subjects(struct browser *browser)
{
    const subject_list *subjects = &browser->request->subjects;
    if (browser->tab != TAB_FUNCTIONS) {
        browser_push(browser, table_screen_of(browser, browser->tab, subjects,
                                              browser->request->is_bottom_up));
        return;
    }
    browser_push_listings(browser, subjects, "functions");
}

static void browser_deinit(struct browser *browser)
{
    browser_show_tab(browser, TAB_FUNCTIONS);
    for (enum tab tab = 0; tab < TAB_COUNT; tab++)
        screen_destroy(browser->tabs[tab]);
    annotator_deinit(&browser->annotator);
    time_chart_release(&browser->time_chart);
    vector_deinit(&browser->stack);
    vector_deinit(&browser->zooms);
    buffer_deinit(&browser->typed);
    buffer_deinit(&browser->message);
    line_deinit(&browser->line);
}

struct error *browser_check(void)
{
    return display_check();
}

struct error *browse(struct open_profile *open, const struct browser_request *request)
{
    struct browser browser = {.request = request,
                              .open = open,
                              .annotator = {.settings = request->listing},
                              .tab = request->tab,
                              .view = request->view,
                              .line = {request->terminal.is_ascii}};
    TRY(display_open(request->terminal.has_color, &browser.display));
    browser.whole = display_begin();
    browser.time_chart.origin = recording_time_span(&open->recording).first;
    for (enum tab tab = 0; tab < TAB_COUNT; tab++)
        browser.tabs[tab] = table_screen_of(&browser, tab, &(subject_list){0},
                                            request->is_bottom_up && !request->subjects.count);
    if (request->subjects.count)
        open_subjects(&browser);

    while (!browser.is_done) {
        draw(&browser);
        take_input(&browser, display_read(browser.display));
    }
    display_close(browser.display);
    browser_deinit(&browser);
    return NULL;
}
