#include "tui/listing_screen.h"

#include "query/caveats.h"
#include "tui/bars.h"
#include "tui/listing_state.h"

#include <math.h>

static code_address address_of(const struct listing *listing, uint32_t instruction)
{
    return listing->analysis.graph.instructions.items[instruction].address;
}

void listing_screen_settle(struct listing_screen *self)
{
    const struct pane *pane = active_pane(self);
    const struct listing *listing = &pane->listing;
    const struct listing_row *row = pane_row(pane);
    size_t cursor = pane->viewport.cursor;
    if (listing->row_of[self->instruction] != cursor && row->instruction != NO_ID)
        self->instruction = row->instruction;
    uint32_t own_row = listing->row_of[self->instruction];
    self->bookmark = (struct bookmark){
        .address = address_of(listing, self->instruction),
        .view = listing->view,
        .distance = (ptrdiff_t)cursor - own_row,
        .is_in_fold = listing->rows.items[own_row].kind == ROW_FOLD,
        .height = cursor - pane->viewport.top,
    };
}

static uint32_t instruction_of(const struct listing *listing, code_address address)
{
    const struct flow_graph *graph = &listing->analysis.graph;
    uint32_t instruction = address == NO_ADDRESS ? NO_ID : flow_instruction_at(graph, address);
    if (instruction != NO_ID)
        return instruction;
    SCOPED_VECTOR id_list ranking = {0};
    listing_rank(listing, &ranking);
    return ranking.count ? ranking.items[0]
                         : graph->parts.items[graph->main_part].first_instruction;
}

static void reveal(struct pane *pane, uint32_t instruction)
{
    if (listing_reveal(&pane->listing, instruction))
        pane_refresh(pane);
}

void listing_screen_restore(struct listing_screen *self, struct bookmark bookmark)
{
    struct pane *pane = active_pane(self);
    self->instruction = instruction_of(&pane->listing, bookmark.address);
    if (!bookmark.is_in_fold)
        reveal(pane, self->instruction);
    ptrdiff_t row = pane->listing.row_of[self->instruction];
    row += bookmark.view == pane->listing.view ? bookmark.distance : 0;
    viewport_put_cursor(&pane->viewport, MAXIMUM(row, 0),
                        bookmark.height == ANY_HEIGHT ? pane->viewport.area.height / 2
                                                      : bookmark.height);
    listing_screen_settle(self);
}

void listing_screen_go_to(struct listing_screen *self, uint32_t instruction)
{
    struct pane *pane = active_pane(self);
    reveal(pane, instruction);
    self->instruction = instruction;
    viewport_jump(&pane->viewport, pane->listing.row_of[instruction]);
    listing_screen_settle(self);
}

static void arrange(struct listing_screen *self, enum side side, enum listing_view view)
{
    struct open_profile *open = self->screen.browser->open;
    struct pane *pane = &self->panes[side];
    if (!pane->is_open)
        pane_open(pane, browser_annotator(self->screen.browser),
                  (struct listing_subject){open_profile_find_function(open, self->function),
                                           self->inlined});
    listing_arrange(&pane->listing, view);
    pane->viewport.area = (struct area){0}; // so that it is measured when it is next drawn
}

static void open_at_loop(struct listing_screen *self, const struct listing *listing)
{
    uint32_t loop = listing_find_loop(listing, self->first_loop);
    self->first_loop = NULL;
    if (loop == NO_ID)
        return;
    uint32_t costliest = listing_costliest_in_loop(listing, loop);
    self->bookmark.address =
        costliest == NO_ID ? listing->loops.items[loop].header : address_of(listing, costliest);
}

static void build(struct screen *screen)
{
    struct listing_screen *self = (struct listing_screen *)screen;
    struct browser *browser = screen->browser;
    const struct listing *listing = &self->panes[SIDE_MAIN].listing;
    bool is_new = !self->panes[SIDE_MAIN].is_open;
    if (!is_new && self->arranged_at == browser->listing_changes)
        return;
    if (is_new)
        bars_show_activity(browser, "Reading code", NAN);
    self->arranged_at = browser->listing_changes;
    arrange(self, SIDE_MAIN, browser->is_split ? VIEW_ASSEMBLY : browser->view);
    self->is_split = browser->is_split && listing_position(listing).file;
    if (self->is_split)
        arrange(self, SIDE_SOURCE, VIEW_SOURCE);
    else
        self->side = SIDE_MAIN;
    if (self->first_loop)
        open_at_loop(self, listing);
    if (is_new) {
        selection_add_notes(&browser->open->selection, &self->notes);
        struct code_notes notes = code_notes_after(&self->notes);
        listing_add_notes(listing, &notes);
    }
}

static void release(struct screen *screen)
{
    struct listing_screen *self = (struct listing_screen *)screen;
    for (enum side side = 0; side < SIDE_COUNT; side++)
        pane_close(&self->panes[side]);
    notes_deinit(&self->notes);
}

static void destroy(struct screen *screen)
{
    struct listing_screen *self = (struct listing_screen *)screen;
    vector_deinit(&self->history);
    buffer_deinit(&self->pattern);
}

// Says whether the pane had to be measured again.
static bool fit(struct pane *pane, struct area area, bool is_stale)
{
    is_stale |= !area.width || pane->viewport.area.width != area.width;
    pane->viewport.area = area;
    if (is_stale)
        pane_refresh(pane);
    viewport_settle(&pane->viewport);
    return is_stale;
}

// The source is on the left, and each side has a margin for the marks that link them.
static void lay_out(struct listing_screen *self)
{
    const struct listing *listing = &self->panes[SIDE_MAIN].listing;
    bool has_titles = listing_count_columns(listing, listing->analysis.width) > 1;
    struct area area = area_below(self->screen.area, 1 + has_titles);
    unsigned changes = self->screen.browser->spelling_changes;
    bool is_stale = self->measured_at != changes, has_changed = false;
    self->measured_at = changes;
    if (self->is_split) {
        struct area left = area;
        left.width /= 2;
        has_changed = fit(&self->panes[SIDE_SOURCE], left, is_stale);
        area = area_right_of(area, left.width + 1);
    }
    has_changed |= fit(&self->panes[SIDE_MAIN], area, is_stale);
    if (has_changed)
        listing_screen_restore(self, self->bookmark);
    if (self->is_split) {
        struct pane *other = &self->panes[!self->side];
        viewport_jump(&other->viewport, other->listing.row_of[self->instruction]);
    }
    self->screen.viewport = &active_pane(self)->viewport;
}

// Whether a row belongs to the source line that the cursor is on.
static bool is_linked(const struct listing_screen *self, enum side side, uint32_t row)
{
    const struct pane *source = &self->panes[SIDE_SOURCE], *code = &self->panes[SIDE_MAIN];
    if (side == SIDE_SOURCE)
        return row == source->viewport.cursor;
    const struct listing_row *own = &code->listing.rows.items[row];
    uint32_t count = own->kind == ROW_FOLD ? own->count : own->kind == ROW_INSTRUCTION;
    for (uint32_t i = 0; i < count; i++) {
        if (source->listing.row_of[own->instruction + i] == source->viewport.cursor)
            return true;
    }
    return false;
}

static void draw_pane(struct listing_screen *self, enum side side)
{
    struct browser *browser = self->screen.browser;
    struct pane *pane = &self->panes[side];
    const struct viewport *viewport = &pane->viewport;
    struct area area = viewport->area, titles = area_below(self->screen.area, 1);
    struct area text = area_right_of(area, self->is_split);
    listing_draw_titles(&pane->layout, &browser->line);
    browser_draw(
        browser,
        (struct area){
            .left = text.left, .top = titles.top, .width = text.width, .height = titles.height},
        0, (struct stroke){viewport->skipped});

    pane->layout.highlight =
        side == self->side ? listing_highlight(&pane->listing, viewport->cursor) : NO_HIGHLIGHT;
    for (size_t row = viewport->top; row < viewport_end(viewport); row++) {
        if (self->is_split && is_linked(self, side, row)) {
            line_add(&browser->line, STYLE_SELECTED, browser->line.is_ascii ? ">" : "▌");
            browser_draw(browser, area, row - viewport->top, (struct stroke){0});
        }
        listing_draw_row(&pane->layout, row, &browser->line);
        browser_draw(browser, text, row - viewport->top,
                     (struct stroke){.skipped = viewport->skipped,
                                     .is_cursor = side == self->side && row == viewport->cursor,
                                     .highlight = buffer_string(&self->pattern)});
    }
    pane->layout.highlight = NO_HIGHLIGHT;
}

static void draw_divider(struct listing_screen *self)
{
    struct area left = self->panes[SIDE_SOURCE].viewport.area;
    for (size_t row = 0; row < left.height; row++) {
        line_add(&self->screen.browser->line, STYLE_FAINT, "│");
        browser_draw(
            self->screen.browser,
            (struct area){.left = left.width, .top = left.top, .width = 1, .height = left.height},
            row, (struct stroke){0});
    }
}

static void draw(struct screen *screen)
{
    struct listing_screen *self = (struct listing_screen *)screen;
    lay_out(self);
    listing_draw_heading(&self->panes[SIDE_MAIN].layout, &screen->browser->line);
    browser_draw(screen->browser, area_right_of(screen->area, 1), 0, (struct stroke){0});
    draw_pane(self, SIDE_MAIN);
    if (self->is_split) {
        draw_pane(self, SIDE_SOURCE);
        draw_divider(self);
    }
}

static void print(struct screen *screen, struct output *output)
{
    struct listing_screen *self = (struct listing_screen *)screen;
    if (self->is_split) {
        render_listing(output, &self->panes[SIDE_SOURCE].listing);
        buffer_add_char(&output->buffer, '\n');
    }
    render_listing(output, &self->panes[SIDE_MAIN].listing);
}

static void point(struct screen *screen, struct user_input mouse)
{
    struct listing_screen *self = (struct listing_screen *)screen;
    bool changes_side =
        self->is_split && area_holds(self->panes[!self->side].viewport.area, mouse.x, mouse.y);
    self->side = changes_side ? !self->side : self->side;
    bool is_again = viewport_point(&active_pane(self)->viewport, mouse);
    listing_screen_settle(self);
    if (is_again && !changes_side)
        listing_screen_act(screen, ACTION_OPEN);
}

static const struct key_hint hints[] = {
    {"Enter", "follow"}, {"←", "back"},   {"Tab", "hot"},
    {"s", "source"},     {"/", "search"}, {"[ ]", "loops"},
    {"e", "edit"},       {"o", "labels"}, {0},
};

static const struct screen_type listing_type = {
    .scope = SCOPE_LISTING,
    .prompt = "Search",
    .build = build,
    .release = release,
    .destroy = destroy,
    .draw = draw,
    .print = print,
    .act = listing_screen_act,
    .point = point,
    .take_text = listing_screen_search,
};

struct screen *listing_screen_create(struct browser *browser, struct listing_subject subject,
                                     code_address address)
{
    struct listing_screen *self = allocate(1, sizeof *self);
    self->screen = (struct screen){.type = &listing_type,
                                   .browser = browser,
                                   .dimensions = browser->request->code_dimensions,
                                   .can_do_without = true,
                                   .hints = hints,
                                   .notes = &self->notes};
    self->function = open_profile_keep_function(browser->open, subject.function);
    self->inlined = open_profile_keep_string(browser->open, subject.inlined);
    self->first_loop = open_profile_keep_string(browser->open, subject.loop);
    self->bookmark = (struct bookmark){address, .height = ANY_HEIGHT};
    self->traversed_label = NO_ADDRESS;
    self->search_step = 1;
    return &self->screen;
}
