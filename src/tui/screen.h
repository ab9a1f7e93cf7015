// What fills the middle of the terminal: a table, a listing or some text.
//
// A screen builds its view when it is first needed. When the samples change, it releases that view
// and keeps only what the user did to it, in terms that outlive the profile.
#pragma once

#include "base/notes.h"
#include "tui/viewport.h"

struct browser;
struct screen;

struct key_hint {
    const char *key, *meaning;
};

struct screen_type {
    enum key_scope scope;
    const char *prompt; // what its text input is called

    // These two are NULL if it shows no samples. Building does only what is not yet done.
    void (*build)(struct screen *screen);
    void (*release)(struct screen *screen);
    void (*destroy)(struct screen *screen); // frees its members, after `release`

    // Each of the rest follows building and drawing.
    void (*draw)(struct screen *screen);
    void (*print)(struct screen *screen, struct output *output);

    // Gives false to leave the action to the browser.
    bool (*act)(struct screen *screen, enum action action);
    void (*point)(struct screen *screen, struct user_input mouse);

    // Called after each change of the prompt's text, and finally on Enter. Esc gives empty text.
    void (*take_text)(struct screen *screen, const char *text, bool is_final);
};

// The first member of each kind of screen.
struct screen {
    const struct screen_type *type;
    struct browser *browser;
    unsigned dimensions;          // that the count must have
    bool can_do_without;          // those, if the user will not wait for them
    const struct key_hint *hints; // the most useful first, up to a zeroed one
    struct area area;
    const struct viewport *viewport;
    const struct notes *notes;
};

static inline void screen_release(struct screen *screen)
{
    if (screen->type->release)
        screen->type->release(screen);
}

static inline void screen_destroy(struct screen *screen)
{
    screen_release(screen);
    screen->type->destroy(screen);
    free(screen);
}
