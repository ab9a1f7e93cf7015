#include "tui/why_screen.h"

#include "render/why_layout.h"
#include "tui/bars.h"
#include "tui/listing_screen.h"
#include "tui/search.h"

#include <math.h>

enum {
    MARGIN = 1
};

static const double least_share = 0.01;

struct why_screen {
    struct screen screen;
    VECTOR(struct kept_function) functions;
    struct buffer sought;
    struct viewport viewport;

    bool is_built;
    struct page page;
    struct why_view view;
    why_lines lines; // drawing takes their text, so they are made anew each time
};

static void build(struct screen *screen)
{
    struct why_screen *self = (struct why_screen *)screen;
    struct browser *browser = screen->browser;
    if (self->is_built)
        return;
    bars_show_activity(browser, "Explaining", NAN);
    SCOPED_VECTOR id_list functions = {0};
    vector_each(kept, &self->functions)
        vector_push(&functions, open_profile_find_function(browser->open, *kept));
    const double *given = browser->request->least_share;
    describe_selection(&self->page, &browser->open->selection);
    why_view_init(&self->view, &self->page, browser->open,
                  &(struct why_request){.functions = &functions,
                                        .least_share = given             ? *given
                                                       : functions.count ? 0
                                                                         : least_share});
    self->is_built = true;
}

static void release(struct screen *screen)
{
    struct why_screen *self = (struct why_screen *)screen;
    why_lines_destroy(&self->lines);
    why_view_deinit(&self->view);
    page_deinit(&self->page);
    self->is_built = false;
}

static void destroy(struct screen *screen)
{
    struct why_screen *self = (struct why_screen *)screen;
    vector_deinit(&self->functions);
    buffer_deinit(&self->sought);
}

static void draw(struct screen *screen)
{
    struct why_screen *self = (struct why_screen *)screen;
    struct viewport *viewport = &self->viewport;
    struct area area = area_right_of(screen->area, MARGIN);
    struct terminal terminal = {.is_ascii = screen->browser->line.is_ascii, .width = area.width};
    why_lines_destroy(&self->lines);
    self->lines = why_lines_create(&self->view, terminal);
    viewport->area = screen->area;
    viewport->count = self->lines.count;
    viewport_settle(viewport);
    for (size_t row = viewport->top; row < viewport_end(viewport); row++)
        display_draw(screen->browser->display, area, row - viewport->top,
                     &self->lines.items[row].line,
                     (struct stroke){.skipped = viewport->skipped,
                                     .is_cursor = row == viewport->cursor,
                                     .highlight = buffer_string(&self->sought)});
}

static void print(struct screen *screen, struct output *output)
{
    render_why(output, &((struct why_screen *)screen)->view);
}

static void open_listing(struct why_screen *self)
{
    struct browser *browser = self->screen.browser;
    const struct why_paragraph *paragraph = self->lines.items[self->viewport.cursor].paragraph;
    if (paragraph)
        browser_push(browser, listing_screen_create(
                                  browser, (struct listing_subject){paragraph->spot->function},
                                  paragraph->address));
    else
        browser_say(browser, "There is no code under the cursor");
}

static bool act(struct screen *screen, enum action action)
{
    struct why_screen *self = (struct why_screen *)screen;
    if (action == ACTION_OPEN)
        open_listing(self);
    else if (action == ACTION_FIND)
        browser_prompt(screen->browser, buffer_string(&self->sought));
    else if (action == ACTION_BACK && self->sought.count)
        self->sought.count = 0;
    else
        return viewport_move(&self->viewport, action);
    return true;
}

static void point(struct screen *screen, struct user_input mouse)
{
    struct why_screen *self = (struct why_screen *)screen;
    if (viewport_point(&self->viewport, mouse))
        open_listing(self);
}

// Goes to the next paragraph with the text, from the cursor's own on.
static void take_text(struct screen *screen, const char *text, bool is_final)
{
    (void)is_final;
    struct why_screen *self = (struct why_screen *)screen;
    self->sought.count = 0;
    buffer_add_string(&self->sought, text);
    for (size_t i = 0; *text && i < self->lines.count; i++) {
        size_t row = (self->viewport.cursor + i) % self->lines.count;
        const struct why_paragraph *paragraph = self->lines.items[row].paragraph;
        if (paragraph &&
            (search_text(paragraph->lead, text).start || search_text(paragraph->text, text).start))
            return viewport_jump(&self->viewport, row);
    }
}

static const struct key_hint hints[] = {
    {"Enter", "to the instruction"}, {"/", "search"}, {"T", "time"}, {0}};

static const struct screen_type why_type = {
    .scope = SCOPE_EVERYWHERE,
    .prompt = "Search",
    .build = build,
    .release = release,
    .destroy = destroy,
    .draw = draw,
    .print = print,
    .act = act,
    .point = point,
    .take_text = take_text,
};

struct screen *why_screen_create(struct browser *browser, const subject_list *subjects)
{
    struct why_screen *self = allocate(1, sizeof *self);
    self->screen = (struct screen){.type = &why_type,
                                   .browser = browser,
                                   .dimensions = DIMENSIONS_OF_WHY,
                                   .hints = hints,
                                   .viewport = &self->viewport,
                                   .notes = &self->page.notes};
    vector_each(subject, subjects)
        vector_push(&self->functions, open_profile_keep_function(browser->open, subject->function));
    return &self->screen;
}
