#include "tui/action.h"

// clang-format off
const struct binding bindings[] = {
    {SCOPE_EVERYWHERE, ACTION_UP, {PRESS_UP}, "up a line"},
    {SCOPE_EVERYWHERE, ACTION_DOWN, {PRESS_DOWN}, "down a line"},
    {SCOPE_EVERYWHERE, ACTION_PAGE_UP, {PRESS_PAGE_UP}, "up a page"},
    {SCOPE_EVERYWHERE, ACTION_PAGE_DOWN, {PRESS_PAGE_DOWN, ' '}, "down a page"},
    {SCOPE_EVERYWHERE, ACTION_FIRST, {PRESS_HOME, 'g'}, "the first line"},
    {SCOPE_EVERYWHERE, ACTION_LAST, {PRESS_END, 'G'}, "the last line"},
    {SCOPE_EVERYWHERE, ACTION_SCROLL_LEFT, {'<', ','}, "scroll to the left"},
    {SCOPE_EVERYWHERE, ACTION_SCROLL_RIGHT, {'>', '.'}, "scroll to the right"},
    {SCOPE_EVERYWHERE, ACTION_OPEN, {PRESS_ENTER, PRESS_RIGHT}, "open what is under the cursor"},
    {SCOPE_EVERYWHERE, ACTION_BACK, {PRESS_LEFT, PRESS_ESCAPE, PRESS_BACKSPACE},
     "go back: from a jump, a screen, a filter or a zoom"},
    {SCOPE_EVERYWHERE, ACTION_FIND, {'/'}, "filter as you type; in a listing, search down"},
    {SCOPE_EVERYWHERE, ACTION_TOGGLE, {'+', '-'}, "unfold or fold a row, cold code or inlined calls"},
    {SCOPE_EVERYWHERE, ACTION_OPEN_ALL, {'E'}, "unfold everything"},
    {SCOPE_EVERYWHERE, ACTION_CLOSE_ALL, {'C'}, "fold everything"},
    {SCOPE_EVERYWHERE, ACTION_TAB, {'1', '2', '3', '4', '5', '6', '7'}, "the screens named on the top line"},
    {SCOPE_EVERYWHERE, ACTION_TIME, {'T'}, "zoom into a range of time, on the strip"},
    {SCOPE_EVERYWHERE, ACTION_MILLISECONDS, {'m'}, "costs in milliseconds, or in percent again"},
    {SCOPE_EVERYWHERE, ACTION_NOTES, {'!'}, "notes: what this view could not see"},
    {SCOPE_EVERYWHERE, ACTION_PRINT, {'P'}, "print all lines of this view to a file"},
    {SCOPE_EVERYWHERE, ACTION_REDRAW, {CONTROL('L')}, "draw the screen again"},
    {SCOPE_EVERYWHERE, ACTION_HELP, {'h', PRESS_F1, '?'}, "this help"},
    {SCOPE_EVERYWHERE, ACTION_QUIT, {'q'}, "quit"},

    {SCOPE_TABLE, ACTION_ANNOTATE, {'a'}, "annotate the function or loop"},
    {SCOPE_TABLE, ACTION_CALLS, {'c'}, "who calls the function"},
    {SCOPE_TABLE, ACTION_INVERT, {'i'}, "invert a tree of calls: callers or callees"},
    {SCOPE_TABLE, ACTION_ZOOM_OBJECT, {'d'}, "zoom into the row's object, or out again"},
    {SCOPE_TABLE, ACTION_ZOOM_THREAD, {'t'}, "zoom into the thread that ran it most, or out again"},
    {SCOPE_TABLE, ACTION_HIDE, {'x'}, "hide the function or object, and charge its callers"},
    {SCOPE_TABLE, ACTION_OWN_CODE, {'O'}, "show only your own code, or all again"},
    {SCOPE_TABLE, ACTION_ROOT, {'R'}, "root stacks by thread name, process, thread or nothing"},
    {SCOPE_TABLE, ACTION_FOLD_RECURSION, {'F'}, "fold or unfold recursion"},
    {SCOPE_TABLE, ACTION_NEXT_EVENT, {'\t'}, "the next event"},
    {SCOPE_TABLE, ACTION_PREVIOUS_EVENT, {PRESS_BACK_TAB}, "the previous event"},
    {SCOPE_TABLE, ACTION_SORT, {'s'}, "sort by the next column"},
    {SCOPE_TABLE, ACTION_REVERSE, {'r'}, "reverse the order"},

    {SCOPE_LISTING, ACTION_OPEN, {PRESS_ENTER, PRESS_RIGHT},
     "follow a jump, a call or the branches to a label; open a fold"},
    {SCOPE_LISTING, ACTION_BRANCHES_HERE, {'b'}, "go to the branches that lead here"},
    {SCOPE_LISTING, ACTION_HOTTEST, {'H'}, "the hottest line"},
    {SCOPE_LISTING, ACTION_NEXT_HOT, {'\t'}, "the next hottest line"},
    {SCOPE_LISTING, ACTION_PREVIOUS_HOT, {PRESS_BACK_TAB}, "the next hotter line"},
    {SCOPE_LISTING, ACTION_NEXT_LOOP, {']'}, "the next loop"},
    {SCOPE_LISTING, ACTION_PREVIOUS_LOOP, {'['}, "the previous loop"},
    {SCOPE_LISTING, ACTION_FIND_BACKWARDS, {'?'}, "search up"},
    {SCOPE_LISTING, ACTION_NEXT_MATCH, {'n'}, "the next match, or branch to the label"},
    {SCOPE_LISTING, ACTION_PREVIOUS_MATCH, {'N'}, "the same in the other direction"},
    {SCOPE_LISTING, ACTION_VIEW, {'s'}, "mixed, assembly, source, or both side by side"},
    {SCOPE_LISTING, ACTION_OTHER_SIDE, {'w'}, "side by side: move to the other side"},
    {SCOPE_LISTING, ACTION_LABELS, {'o'}, "local labels, offsets or addresses"},
    {SCOPE_LISTING, ACTION_ARROWS, {'j'}, "arrows for loops, for all branches or for none"},
    {SCOPE_LISTING, ACTION_ARRIVALS, {'J'}, "count the branches that arrive at each label"},
    {SCOPE_LISTING, ACTION_UNIT, {'t'}, "percent, samples or period"},
    {SCOPE_LISTING, ACTION_WHOLE, {'p'}, "percent of the function or of the whole"},
    {SCOPE_LISTING, ACTION_EDIT, {'e'}, "open $EDITOR at this line"},
};
// clang-format on

const size_t binding_count = ARRAY_LENGTH(bindings);

enum action action_of_key(enum key_scope scope, uint32_t key)
{
    enum action action = ACTION_NONE;
    for (const struct binding *binding = bindings; binding < bindings + binding_count; binding++) {
        for (size_t i = 0; i < ARRAY_LENGTH(binding->keys) && binding->keys[i]; i++) {
            if (binding->keys[i] == key &&
                (binding->scope == scope || binding->scope == SCOPE_EVERYWHERE))
                action = binding->action;
        }
    }
    return action;
}

static const char *name_of(uint32_t key)
{
    switch (key) {
    case PRESS_UP: return "↑";
    case PRESS_DOWN: return "↓";
    case PRESS_LEFT: return "←";
    case PRESS_RIGHT: return "→";
    case PRESS_PAGE_UP: return "PgUp";
    case PRESS_PAGE_DOWN: return "PgDn";
    case PRESS_HOME: return "Home";
    case PRESS_END: return "End";
    case PRESS_BACK_TAB: return "Shift-Tab";
    case PRESS_F1: return "F1";
    case PRESS_ENTER: return "Enter";
    case PRESS_ESCAPE: return "Esc";
    case PRESS_BACKSPACE: return "Bksp";
    case CONTROL('L'): return "Ctrl-L";
    case '\t': return "Tab";
    case ' ': return "Space";
    default: return NULL;
    }
}

void add_key_names(struct buffer *text, const struct binding *binding)
{
    for (size_t i = 0; i < ARRAY_LENGTH(binding->keys) && binding->keys[i]; i++) {
        buffer_add(text, " ", i > 0);
        const char *name = name_of(binding->keys[i]);
        if (name)
            buffer_add_string(text, name);
        else
            buffer_add_char(text, (char)binding->keys[i]);
    }
}
