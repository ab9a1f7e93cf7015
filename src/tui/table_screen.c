#include "tui/table_screen.h"

#include "base/text.h"
#include "tui/bars.h"
#include "tui/table_state.h"
#include "view/units.h"
#include "view/waiting.h"

#include <math.h>

enum {
    HEAD_ROWS = 2
};

void table_screen_find_cursor(struct table_screen *self)
{
    struct viewport *viewport = &self->viewport;
    uint32_t position =
        self->cursor_identity ? outline_find(&self->outline, self->cursor_identity) : NO_ID;
    viewport->count = self->outline.shown.count;
    viewport_put_cursor(viewport, position == NO_ID ? 0 : position,
                        viewport->cursor - viewport->top);
}

static void build(struct screen *screen)
{
    struct table_screen *self = (struct table_screen *)screen;
    if (self->table)
        return;
    struct open_profile *open = screen->browser->open;
    if (self->source.activity)
        bars_show_activity(screen->browser, self->source.activity, NAN);
    SCOPED_VECTOR id_list functions = {0};
    vector_each(kept, &self->functions)
        vector_push(&functions, open_profile_find_function(open, *kept));
    describe_selection(&self->page, &open->selection);
    self->page.heading = series_summary(&self->page, &open->selection.series.items[0]);
    struct time_account times = account_for_time(open);
    self->page.opening = time_summary(&self->page, &times);
    if (times.waiting_share > 0)
        self->page.verdict = "mostly waiting";
    self->table =
        self->source.build(&(struct table_request){.page = &self->page,
                                                   .request = screen->browser->request,
                                                   .selection = &open->selection,
                                                   .functions = functions.count ? &functions : NULL,
                                                   .inlined = self->inlined,
                                                   .is_bottom_up = self->source.is_bottom_up});
    page_use_unit(&self->page, &open->selection, screen->browser->annotator.settings.unit);
    outline_init(&self->outline, self->table, &self->choices);
    table_screen_find_cursor(self);
}

static void release(struct screen *screen)
{
    struct table_screen *self = (struct table_screen *)screen;
    table_layout_deinit(&self->layout);
    outline_deinit(&self->outline);
    page_deinit(&self->page);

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

size_t table_screen_sort_column(const struct table_screen *self)
{
    vector_each(laid, &self->layout.columns) {
        if (text_compare(column_title(self, laid), self->choices.sort_title) == 0)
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
    const char *title = self->table->title; // there is room only for its first clause
    if (title && !self->choices.filter.count)
        line_add_format(line, STYLE_FAINT, "   %.*s", (int)strcspn(title, ";"), title);
    if (self->choices.filter.count) {
        line_add(line, STYLE_PLAIN, "   rows with ");
        line_add(line, STYLE_NOTE, buffer_string(&self->choices.filter));
    }
    if (self->page.verdict)
        line_add_format(line, STYLE_NOTE, "   %s", self->page.verdict);
    const char *next = open_profile_next_event(self->screen.browser->open, 1);
    if (next)
        line_add_format(line, STYLE_FAINT, "   Tab shows %s", next);
    if (self->page.opening && self->source.meaning == ROWS_ARE_FUNCTIONS)
        line_add_format(line, STYLE_FAINT, "   %s", self->page.opening);
}

static void draw_sort_mark(struct table_screen *self, struct area area)
{
    struct browser *browser = self->screen.browser;
    const struct laid_column *laid = &self->layout.columns.items[table_screen_sort_column(self)];
    size_t end = 0;
    for (const struct laid_column *before = self->layout.columns.items; before < laid; before++)
        end += before->width + COLUMN_GAP;
    end += laid->texts ? text_width(column_title(self, laid), browser->line.is_ascii) : laid->width;
    enum cell_type type = self->table->columns.items[laid->index].type;
    line_add(&browser->line, STYLE_LABEL,
             cell_sorts_down(type) != self->choices.is_reversed ? "▼" : "▲");
    size_t x = end - self->viewport.skipped;
    browser_draw(
        browser,
        (struct area){
            .left = area.left + x, .top = area.top, .width = x < area.width, .height = area.height},
        0, (struct stroke){0});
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
    struct area area = viewport->area, cells = area_right_of(area, TREE_MARGIN);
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
    struct area titles = area_right_of(area_below(screen->area, 1), TREE_MARGIN);
    if (self->layout_width != titles.width + TREE_MARGIN) {
        table_layout_deinit(&self->layout);
        table_layout_init(&self->layout, self->table,
                          (struct fitting){titles.width, browser->line.is_ascii});
        self->layout_width = titles.width + TREE_MARGIN;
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

static const struct key_hint hints[] = {
    {"Enter", "open"}, {"/", "filter"}, {"d", "object"},  {"t", "thread"},
    {"T", "time"},     {"s", "sort"},   {"c", "callers"}, {0},
};

static const struct key_hint hints_for_calls[] = {
    {"+", "unfold"}, {"a", "annotate"}, {"i", "invert"},
    {"/", "filter"}, {"←", "back"},     {"E", "unfold all"},
    {"x", "hide"},   {"O", "own code"}, {0},
};

static const struct screen_type table_type = {
    .scope = SCOPE_TABLE,
    .prompt = "Filter",
    .build = build,
    .release = release,
    .destroy = destroy,
    .draw = draw,
    .print = print,
    .act = table_screen_act,
    .point = table_screen_point,
    .take_text = table_screen_take_text,
};

struct screen *table_screen_create(struct browser *browser, struct table_source source,
                                   const subject_list *subjects)
{
    struct table_screen *self = allocate(1, sizeof *self);
    self->screen = (struct screen){.type = &table_type,
                                   .browser = browser,
                                   .dimensions = source.dimensions,
                                   .viewport = &self->viewport,
                                   .notes = &self->page.notes};
    self->screen.hints = source.meaning == ROWS_ARE_CALLS ? hints_for_calls : hints;
    self->screen.can_do_without = source.can_do_without;
    self->source = source;
    self->choices.least_open_share = source.least_open_share;
    vector_each(subject, subjects)
        vector_push(&self->functions, open_profile_keep_function(browser->open, subject->function));
    if (subjects->count == 1)
        self->inlined = open_profile_keep_string(browser->open, subjects->items->inlined);
    return &self->screen;
}
