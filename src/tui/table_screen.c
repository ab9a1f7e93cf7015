#include "tui/table_screen.h"

#include "base/text.h"
#include "render/table_layout.h"
#include "tui/chrome.h"
#include "tui/row_actions.h"
#include "view/outline.h"

#include <math.h>

enum {
    MARGIN = 2, // for the marks of a tree
    HEAD_ROWS = 2
};

struct table_screen {
    struct screen screen;
    struct table_source source;
    VECTOR(struct kept_function) functions;
    struct outline_choices choices;
    struct viewport viewport;
    uint64_t cursor_identity; // of the row that the user chose; zero if none

    // Of the present samples; `table` is NULL until they are built.
    struct page page;
    struct table *table;
    struct outline outline;
    struct table_layout layout;
    size_t layout_width; // zero if there is no layout
};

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

// After the rows have changed, keeps the chosen one where it was on the screen.
static void find_cursor(struct table_screen *self)
{
    struct viewport *viewport = &self->viewport;
    uint32_t position =
        self->cursor_identity ? outline_find(&self->outline, self->cursor_identity) : NO_ID;
    viewport->count = self->outline.shown.count;
    viewport_place(viewport, position == NO_ID ? 0 : position, viewport->cursor - viewport->top);
}

static void build(struct screen *screen)
{
    struct table_screen *self = (struct table_screen *)screen;
    if (self->table)
        return;
    struct lens *lens = &screen->browser->lens;
    if (self->source.activity)
        chrome_show_activity(screen->browser, self->source.activity, NAN);
    SCOPED_VECTOR id_list functions = {0};
    vector_each(kept, &self->functions)
        vector_push(&functions, lens_find_function(lens, *kept));
    describe_selection(&self->page, lens->selection);
    self->page.heading = series_summary(&self->page, &lens->selection->series.items[0]);
    self->table = self->source.build(&(struct table_order){
        &self->page, lens, functions.count ? &functions : NULL, self->source.is_bottom_up});
    outline_init(&self->outline, self->table, &self->choices);
    find_cursor(self);
}

static void release(struct screen *screen)
{
    struct table_screen *self = (struct table_screen *)screen;
    table_layout_deinit(&self->layout);
    outline_deinit(&self->outline);
    page_deinit(&self->page);
    self->page = (struct page){0};
    self->layout = (struct table_layout){0};
    self->table = NULL;
    self->layout_width = 0;
}

static void destroy(struct screen *screen)
{
    struct table_screen *self = (struct table_screen *)screen;
    vector_deinit(&self->functions);
    outline_choices_deinit(&self->choices);
}

static const char *title_of(const struct table_screen *self, const struct laid_column *laid)
{
    return self->table->columns.items[laid->index].title;
}

// Among the columns that are shown. A table's own order is that of its first.
static size_t sort_column(const struct table_screen *self)
{
    vector_each(laid, &self->layout.columns) {
        if (text_compare(title_of(self, laid), self->choices.sort_title) == 0)
            return vector_index(&self->layout.columns, laid);
    }
    return 0;
}

static void draw_heading(struct table_screen *self, struct line *line)
{
    line_add(line, STYLE_TITLE, self->page.heading);
    if (self->source.meaning == ROWS_ARE_CALLS && self->table->rows.count)
        line_add(line, STYLE_PLAIN,
                 self->source.is_bottom_up ? "   callers below each function"
                                           : "   callees below each function");
    if (self->choices.filter.count) {
        line_add(line, STYLE_PLAIN, "   rows with ");
        line_add(line, STYLE_NOTE, buffer_string(&self->choices.filter));
    }
    const char *next = lens_neighbour_event(&self->screen.browser->lens, 1);
    if (next)
        line_add_format(line, STYLE_FAINT, "   Tab shows %s", next);
}

static void draw_sort_mark(struct table_screen *self, struct area area)
{
    struct browser *browser = self->screen.browser;
    const struct laid_column *laid = &self->layout.columns.items[sort_column(self)];
    size_t end = 0;
    for (const struct laid_column *before = self->layout.columns.items; before < laid; before++)
        end += before->width + COLUMN_GAP;
    end += laid->texts ? text_width(title_of(self, laid), browser->line.is_ascii) : laid->width;
    enum cell_type type = self->table->columns.items[laid->index].type;
    line_add(&browser->line, STYLE_LABEL,
             cell_sorts_down(type) != self->choices.is_reversed ? "▼" : "▲");
    size_t x = end - self->viewport.skipped;
    browser_draw(browser, (struct area){area.left + x, area.top, x < area.width, area.height}, 0,
                 (struct stroke){0});
}

static const char *tree_mark(const struct table_screen *self, uint32_t row)
{
    if (self->outline.nodes[row].first_child == NO_ID)
        return " ";
    return outline_is_folded(&self->outline, row) ? "+" : "-";
}

static void draw_rows(struct table_screen *self)
{
    struct browser *browser = self->screen.browser;
    const struct viewport *viewport = &self->viewport;
    struct area area = viewport->area, cells = area_right_of(area, MARGIN);
    for (size_t position = viewport->top; position < viewport_end(viewport); position++) {
        uint32_t row = self->outline.shown.items[position];
        struct stroke stroke = {.is_cursor = position == viewport->cursor};
        line_add(&browser->line, STYLE_LABEL, tree_mark(self, row));
        browser_draw(browser, area, position - viewport->top, stroke);
        stroke.skipped = viewport->skipped;
        stroke.highlight = buffer_string(&self->choices.filter);
        table_draw_row(&self->layout, row, &browser->line);
        browser_draw(browser, cells, position - viewport->top, stroke);
    }
    const char *footer = self->table->footer;
    if (!viewport->count && self->table->rows.count)
        footer = "No row has this text; ← shows all again.";
    else if (!viewport->count && !footer)
        footer = "No samples.";
    line_add(&browser->line, STYLE_FAINT, footer ? footer : "");
    browser_draw(browser, cells, viewport->count - viewport->top, (struct stroke){0});
}

static void draw(struct screen *screen)
{
    struct table_screen *self = (struct table_screen *)screen;
    struct browser *browser = screen->browser;
    struct area titles = area_right_of(area_below(screen->area, 1), MARGIN);
    if (self->layout_width != titles.width + MARGIN) {
        table_layout_deinit(&self->layout);
        table_layout_init(&self->layout, self->table, titles.width, browser->line.is_ascii);
        self->layout_width = titles.width + MARGIN;
    }
    self->viewport.area = area_below(screen->area, HEAD_ROWS);
    viewport_settle(&self->viewport);

    draw_heading(self, &browser->line);
    browser_draw(browser, area_right_of(screen->area, 1), 0, (struct stroke){0});
    table_draw_titles(&self->layout, &browser->line);
    browser_draw(browser, titles, 0, (struct stroke){self->viewport.skipped});
    if (self->layout.columns.count)
        draw_sort_mark(self, titles);
    draw_rows(self);
}

static void print(struct screen *screen, struct output *output)
{
    struct table_screen *self = (struct table_screen *)screen;
    struct line *line = &screen->browser->line;
    draw_heading(self, line);
    output_line(output, line);
    table_draw_titles(&self->layout, line);
    output_line(output, line);
    vector_each(row, &self->outline.shown) {
        table_draw_row(&self->layout, *row, line);
        output_line(output, line);
    }
}

// Another order or filter is read from its top.
static void start_over(struct table_screen *self)
{
    outline_arrange(&self->outline);
    self->cursor_identity = 0;
    find_cursor(self);
}

static void sort_by(struct table_screen *self, size_t column, bool is_reversed)
{
    if (!self->layout.columns.count)
        return;
    const char *title =
        title_of(self, &self->layout.columns.items[column % self->layout.columns.count]);
    self->choices.sort_title = lens_keep_string(&self->screen.browser->lens, title);
    self->choices.is_reversed = is_reversed;
    start_over(self);
}

static void take_text(struct screen *screen, const char *text, bool is_final)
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
    find_cursor(self);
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
    find_cursor(self);
}

static void switch_event(struct table_screen *self, int step)
{
    struct browser *browser = self->screen.browser;
    const char *event = lens_neighbour_event(&browser->lens, step);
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
    release(&self->screen);
}

// An inlined call has no code but within the nearest of its callers that has.
static void find_host(const struct table_screen *self, uint32_t row, struct chosen_row *chosen)
{
    vector_each(column, &self->table->columns) {
        if (text_compare(column->field, "raw_symbol") == 0)
            chosen->inlined =
                table_row(self->table, row)[vector_index(&self->table->columns, column)].text;
    }
    while (row != NO_ID && self->table->rows.items[row].function == NO_ID) {
        const struct outline_node *node = &self->outline.nodes[row];
        row = self->source.is_bottom_up ? node->first_child : node->parent;
    }
    chosen->subject = row == NO_ID ? NO_SUBJECT : self->table->rows.items[row];
}

static void go_on_from_row(struct table_screen *self, enum action action)
{
    uint32_t row = cursor_row(self);
    if (action == ACTION_OPEN && row != NO_ID && outline_is_folded(&self->outline, row)) {
        fold(self, ACTION_TOGGLE);
        return;
    }
    remember_cursor(self);
    struct chosen_row chosen = {self->screen.browser, self->source.meaning, self->source.dimensions,
                                row == NO_ID ? NO_SUBJECT : self->table->rows.items[row]};
    if (row != NO_ID && chosen.meaning == ROWS_ARE_CALLS && chosen.subject.function == NO_ID)
        find_host(self, row, &chosen);
    act_on_row(&chosen, action);
}

static bool act(struct screen *screen, enum action action)
{
    struct table_screen *self = (struct table_screen *)screen;
    if (viewport_move(&self->viewport, action)) {
        remember_cursor(self);
        return true;
    }
    switch (action) {
    case ACTION_BACK: return clear_filter(self);
    case ACTION_FIND: browser_prompt(screen->browser, buffer_string(&self->choices.filter)); break;
    case ACTION_SORT: sort_by(self, sort_column(self) + 1, false); break;
    case ACTION_REVERSE: sort_by(self, sort_column(self), !self->choices.is_reversed); break;
    case ACTION_INVERT: invert(self); break;
    case ACTION_NEXT_EVENT: switch_event(self, 1); break;
    case ACTION_PREVIOUS_EVENT: switch_event(self, -1); break;
    case ACTION_TOGGLE:
    case ACTION_OPEN_ALL:
    case ACTION_CLOSE_ALL: fold(self, action); break;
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
    size_t end = MARGIN - 1;
    vector_each(laid, &self->layout.columns) {
        size_t column = vector_index(&self->layout.columns, laid);
        end += laid->width + COLUMN_GAP;
        if (x + self->viewport.skipped < end) {
            sort_by(self, column, column == sort_column(self) && !self->choices.is_reversed);
            return;
        }
    }
}

static void point(struct screen *screen, struct user_input mouse)
{
    struct table_screen *self = (struct table_screen *)screen;
    bool is_press = mouse.kind == INPUT_PRESS;
    if (is_press && mouse.y + 1 == self->viewport.area.top) {
        click_title(self, mouse.x);
        return;
    }
    bool is_again = viewport_point(&self->viewport, mouse);
    remember_cursor(self);
    if (is_press && mouse.x < MARGIN && area_holds(self->viewport.area, mouse.x, mouse.y))
        fold(self, ACTION_TOGGLE);
    else if (is_again)
        go_on_from_row(self, ACTION_OPEN);
}

static const struct key_hint hints[] = {
    {"Enter", "open"}, {"/", "filter"}, {"d", "object"},  {"t", "thread"},
    {"T", "time"},     {"s", "sort"},   {"c", "callers"}, {0},
};

static const struct key_hint hints_for_calls[] = {
    {"+", "unfold"},
    {"a", "annotate"},
    {"i", "invert"},
    {"/", "filter"},
    {"←", "back"},
    {"E", "unfold all"},
    {0},
};

static const struct screen_type table_type = {
    .scope = SCOPE_TABLE,
    .prompt = "Filter",
    .build = build,
    .release = release,
    .destroy = destroy,
    .draw = draw,
    .print = print,
    .act = act,
    .point = point,
    .take_text = take_text,
};

struct screen *table_screen_create(struct browser *browser, struct table_source source,
                                   const subject_list *subjects)
{
    struct table_screen *self = allocate(1, sizeof *self);
    self->screen = (struct screen){&table_type, browser, source.dimensions,
                                   .viewport = &self->viewport, .notes = &self->page.notes};
    self->screen.hints = source.meaning == ROWS_ARE_CALLS ? hints_for_calls : hints;
    self->screen.can_do_without = source.can_do_without;
    self->source = source;
    self->choices.least_open_share = source.least_open_share;
    vector_each(subject, subjects)
        vector_push(&self->functions, lens_keep_function(&browser->lens, subject->function));
    return &self->screen;
}
