// What keys do. Each action is listed once, with its keys and its help.
#pragma once

#include "base/buffer.h"

enum action {
    ACTION_NONE,

    ACTION_UP,
    ACTION_DOWN,
    ACTION_PAGE_UP,
    ACTION_PAGE_DOWN,
    ACTION_FIRST,
    ACTION_LAST,
    ACTION_SCROLL_LEFT,
    ACTION_SCROLL_RIGHT,
    ACTION_OPEN,
    ACTION_BACK,
    ACTION_FIND,
    ACTION_TOGGLE,
    ACTION_OPEN_ALL,
    ACTION_CLOSE_ALL,
    ACTION_TAB,
    ACTION_TIME,
    ACTION_MILLISECONDS,
    ACTION_NOTES,
    ACTION_PRINT,
    ACTION_REDRAW,
    ACTION_HELP,
    ACTION_QUIT,

    ACTION_ANNOTATE,
    ACTION_CALLS,
    ACTION_INVERT,
    ACTION_ZOOM_OBJECT,
    ACTION_ZOOM_THREAD,
    ACTION_HIDE,
    ACTION_OWN_CODE,
    ACTION_ROOT,
    ACTION_FOLD_RECURSION,
    ACTION_NEXT_EVENT,
    ACTION_PREVIOUS_EVENT,
    ACTION_SORT,
    ACTION_REVERSE,

    ACTION_BRANCHES_HERE,
    ACTION_HOTTEST,
    ACTION_NEXT_HOT,
    ACTION_PREVIOUS_HOT,
    ACTION_NEXT_LOOP,
    ACTION_PREVIOUS_LOOP,
    ACTION_FIND_BACKWARDS,
    ACTION_NEXT_MATCH,
    ACTION_PREVIOUS_MATCH,
    ACTION_VIEW,
    ACTION_OTHER_SIDE,
    ACTION_LABELS,
    ACTION_ARROWS,
    ACTION_ARRIVALS,
    ACTION_UNIT,
    ACTION_WHOLE,
    ACTION_EDIT,
};

enum key_scope {
    SCOPE_EVERYWHERE,
    SCOPE_TABLE,
    SCOPE_LISTING,
    SCOPE_COUNT
};

// A key is a character, or one of these.
enum {
    PRESS_UP = 0x110000, // past Unicode
    PRESS_DOWN,
    PRESS_LEFT,
    PRESS_RIGHT,
    PRESS_PAGE_UP,
    PRESS_PAGE_DOWN,
    PRESS_HOME,
    PRESS_END,
    PRESS_BACK_TAB,
    PRESS_F1,
    PRESS_ENTER = '\n',
    PRESS_ESCAPE = 0x1b,
    PRESS_BACKSPACE = 0x7f,
};

#define CONTROL(letter) ((letter) - 'A' + 1)

struct binding {
    enum key_scope scope;
    enum action action;
    uint32_t keys[7];
    const char *help;
};

extern const struct binding bindings[];
extern const size_t binding_count;

// A scope's own keys hide those that work everywhere.
enum action action_of_key(enum key_scope scope, uint32_t key);

// As in "Enter →".
void add_key_names(struct buffer *text, const struct binding *binding);
