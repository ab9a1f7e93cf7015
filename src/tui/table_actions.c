// What keys and clicks do in a table.
#include "base/text.h"
#include "tui/shaping.h"
#include "tui/state.h"
#include "tui/table_state.h"

static uint32_t cursor_row(const struct table_screen *self)
{
    const id_list *shown = &self->outline.shown;
    return self->viewport.cursor < shown->count ? shown->items[self->viewport.cursor] : NO_ID;
}

static void remember_cursor(struct table_screen *self)
{
    if (cursor_row(self) != NO_ID)
        self->cursor_identity = self->outline.nodes[cursor_row(self)].identity;
}

// Another order or filter is read from its top.
static void start_over(struct table_screen *self)
{
    outline_arrange(&self->outline);
    self->cursor_identity = 0;
    table_screen_find_cursor(self);
}

static void sort_by(struct table_screen *self, size_t column, bool is_reversed)
{
    if (!self->layout.columns.count)
        return;
    const char *title =
        column_title(self, &self->layout.columns.items[column % self->layout.columns.count]);
    self->choices.sort_title = open_profile_keep_string(self->screen.browser->open, title);
    self->choices.is_reversed = is_reversed;
    start_over(self);
}

void table_screen_take_text(struct screen *screen, const char *text, bool is_final)
{
    struct table_screen *self = (struct table_screen *)screen;
    if (is_final || text_equals(text, buffer_string(&self->choices.filter)))
        return;
    self->choices.filter.count = 0;
    buffer_add_string(&self->choices.filter, text);
    start_over(self);
}

// Without its filter, the table still shows the row that the filter helped to find.
static bool clear_filter(struct table_screen *self)
{
    if (!self->choices.filter.count)
        return false;
    remember_cursor(self);
    self->choices.filter.count = 0;
    outline_arrange(&self->outline);
    table_screen_find_cursor(self);
    return true;
}

static void fold(struct table_screen *self, enum action action)
{
    uint32_t row = cursor_row(self);
    remember_cursor(self);
    if (action != ACTION_TOGGLE)
        outline_open_all(&self->outline, action == ACTION_OPEN_ALL);
    else if (row != NO_ID && self->outline.nodes[row].first_child != NO_ID)
        outline_toggle(&self->outline, row);
    else
        browser_say(self->screen.browser, "Nothing lies under this row");
    table_screen_find_cursor(self);
}

static void switch_event(struct table_screen *self, int step)
{
    struct browser *browser = self->screen.browser;
    const char *event = open_profile_next_event(browser->open, step);
    if (event)
        browser_choose_event(browser, event);
    else
        browser_say(browser, "No other event has samples");
}

static void invert(struct table_screen *self)
{
    if (self->source.meaning != ROWS_ARE_CALLS) {
        browser_say(self->screen.browser, "Only a tree of calls can be inverted");
        return;
    }
    self->source.is_bottom_up ^= true;
    self->cursor_identity = 0;
    vector_each(choice, &self->choices.rows)
        choice->is_toggled = false;
    screen_release(&self->screen);
}

// An inlined call has no code but within the nearest of its callers that has.
static struct row_subject subject_of(const struct table_screen *self, uint32_t row)
{
    const struct row_subject *subjects = self->table->rows.items;
    uint32_t host = row;
    while (self->source.meaning == ROWS_ARE_CALLS && host != NO_ID &&
           subjects[host].function == NO_ID) {
        const struct outline_node *node = &self->outline.nodes[host];
        host = self->source.is_bottom_up ? node->first_child : node->parent;
    }
    if (host == NO_ID)
        return NO_SUBJECT;
    struct row_subject subject = subjects[host];
    subject.inlined = subjects[row].inlined;
    return subject;
}

static struct chosen_row choose_row(struct table_screen *self)
{
    uint32_t row = cursor_row(self);
    const struct column *number = table_find_column(self->table, "number");
    remember_cursor(self);
    return (struct chosen_row){
        .browser = self->screen.browser,
        .meaning = self->source.meaning,
        .dimensions = self->source.dimensions,
        .subject = subject_of(self, row),
        .loop = number && row != NO_ID ? table_cell(self->table, row, number).text : NULL};
}

static void go_on_from_row(struct table_screen *self, enum action action)
{
    uint32_t row = cursor_row(self);
    if (action == ACTION_OPEN && row != NO_ID && outline_is_folded(&self->outline, row)) {
        fold(self, ACTION_TOGGLE);
        return;
    }
    struct chosen_row chosen = choose_row(self);
    act_on_row(&chosen, action);
}

static void reshape(struct table_screen *self, enum action action)
{
    struct chosen_row chosen = choose_row(self);
    change_shape(&chosen, action);
}

bool table_screen_act(struct screen *screen, enum action action)
{
    struct table_screen *self = (struct table_screen *)screen;
    if (viewport_move(&self->viewport, action)) {
        remember_cursor(self);
        return true;
    }
    switch (action) {
    case ACTION_BACK: return clear_filter(self);
    case ACTION_FIND: browser_prompt(screen->browser, buffer_string(&self->choices.filter)); break;
    case ACTION_SORT: sort_by(self, table_screen_sort_column(self) + 1, false); break;
    case ACTION_REVERSE:
        sort_by(self, table_screen_sort_column(self), !self->choices.is_reversed);
        break;
    case ACTION_INVERT: invert(self); break;
    case ACTION_NEXT_EVENT: switch_event(self, 1); break;
    case ACTION_PREVIOUS_EVENT: switch_event(self, -1); break;
    case ACTION_TOGGLE: // in perf it unfolds a function's callers
        if (self->source.meaning == ROWS_ARE_FUNCTIONS)
            go_on_from_row(self, ACTION_CALLS);
        else
            fold(self, action);
        break;
    case ACTION_OPEN_ALL:
    case ACTION_CLOSE_ALL: fold(self, action); break;
    case ACTION_HIDE:
    case ACTION_OWN_CODE:
    case ACTION_ROOT:
    case ACTION_FOLD_RECURSION: reshape(self, action); break;
    case ACTION_OPEN:
    case ACTION_ANNOTATE:
    case ACTION_CALLS:
    case ACTION_ZOOM_OBJECT:
    case ACTION_ZOOM_THREAD: go_on_from_row(self, action); break;
    default: return false;
    }
    return true;
}

static void click_title(struct table_screen *self, size_t x)
{
    size_t end = TREE_MARGIN - 1;
    vector_each(laid, &self->layout.columns) {
        size_t column = vector_index(&self->layout.columns, laid);
        end += laid->width + COLUMN_GAP;
        if (x + self->viewport.skipped < end) {
            sort_by(self, column,
                    column == table_screen_sort_column(self) && !self->choices.is_reversed);
            return;
        }
    }
}

void table_screen_point(struct screen *screen, struct user_input mouse)
{
    struct table_screen *self = (struct table_screen *)screen;
    bool is_press = mouse.kind == INPUT_PRESS;
    if (is_press && mouse.y + 1 == self->viewport.area.top) {
        click_title(self, mouse.x);
        return;
    }
    bool is_again = viewport_point(&self->viewport, mouse);
    remember_cursor(self);
    if (is_press && mouse.x < TREE_MARGIN && area_holds(self->viewport.area, mouse.x, mouse.y))
        fold(self, ACTION_TOGGLE);
    else if (is_again)
        go_on_from_row(self, ACTION_OPEN);
}
