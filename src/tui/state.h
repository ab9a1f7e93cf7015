// The running browser, and what screens can ask of it.
#pragma once

#include "base/pace.h"
#include "tui/browser.h"
#include "tui/screen.h"
#include "tui/time_chart.h"

struct browser {
    struct progress progress; // first, so that it can be cast back
    struct pace pace;

    const struct browser_request *request;
    struct display *display;
    struct open_profile *open;
    struct annotator annotator; // see browser_annotator

    enum tab tab;
    struct screen *tabs[TAB_COUNT];
    VECTOR(struct screen *) stack; // opened from the tab, the topmost last
    VECTOR(struct zoom_step {
        struct zoom before;
        enum tab tab;
        size_t stack_count;
    }) zooms;

    // How listings are viewed. Their other settings are the annotator's.
    enum listing_view view;
    bool is_split;
    unsigned listing_changes;  // counts those that alter the rows
    unsigned spelling_changes; // and those that alter only their text

    struct time_chart time_chart;
    bool is_prompting;
    struct buffer typed;   // at the prompt
    struct buffer message; // shown until the next key
    struct area whole;
    struct line line; // empty between uses
    bool is_done;
};

static inline struct screen *browser_screen(const struct browser *browser)
{
    return browser->stack.count ? *vector_last(&browser->stack) : browser->tabs[browser->tab];
}

// Takes over the screen, and shows it until the user goes back.
void browser_push(struct browser *browser, struct screen *screen);

// The first on top. `noun` says what they are, where there are several.
void browser_push_listings(struct browser *browser, const subject_list *subjects, const char *noun);
void browser_pop(struct browser *browser);
void browser_show_tab(struct browser *browser, enum tab tab);

// Undoes whichever came last: opening a screen, or zooming.
void browser_go_back(struct browser *browser);

// Counts again, and unless that is cancelled releases every screen. Going back undoes it.
bool browser_zoom(struct browser *browser, struct zoom zoom);

// Releases every screen but the listings.
void browser_release_tables(struct browser *browser);

// Gives an id to a function that was not sampled. Releases every screen but the listings.
uint32_t browser_add_function(struct browser *browser, struct kept_function function);

// Sees that the count has these dimensions, which may release every screen. False if cancelled.
bool browser_require(struct browser *browser, unsigned dimensions);

void browser_choose_event(struct browser *browser, const char *event);

// Made on first use, since the first screen does without.
struct annotator *browser_annotator(struct browser *browser);

// The text goes to the topmost screen's take_text.
void browser_prompt(struct browser *browser, const char *text);

void browser_say(struct browser *browser, const char *format, ...) PRINTF_LIKE(2);

// Draws the browser's line, and clears it.
static inline void browser_draw(struct browser *browser, struct area area, size_t row,
                                struct stroke stroke)
{
    display_draw(browser->display, area, row, &browser->line, stroke);
}
