// What keys do in a listing.
#include "tui/listing_screen.h"
#include "tui/listing_state.h"
#include "tui/outside.h"

static struct listing *listing_of(struct listing_screen *self)
{
    return &active_pane(self)->listing;
}

// Going back returns from this.
static void leap_to(struct listing_screen *self, uint32_t instruction)
{
    vector_push(&self->history, self->bookmark);
    listing_screen_go_to(self, instruction);
}

static bool go_back(struct listing_screen *self)
{
    if (!self->history.count)
        return false;
    listing_screen_restore(self, self->history.items[--self->history.count]);
    return true;
}

// The instruction after or before the cursor's in a list, going round; the first if it is not in
// it.
static size_t neighbour_in(struct listing_screen *self, const id_list *instructions, int step)
{
    const struct listing *listing = listing_of(self);
    size_t count = instructions->count;
    for (size_t i = 0; i < count; i++) {
        uint32_t instruction = instructions->items[i];
        if (listing->view == VIEW_SOURCE
                ? listing->row_of[instruction] == active_pane(self)->viewport.cursor
                : instruction == self->instruction)
            return (i + count + step) % count;
    }
    return 0;
}

// With a step of zero, to the hottest.
static void go_to_hot(struct listing_screen *self, int step)
{
    SCOPED_VECTOR id_list ranking = {0};
    listing_rank(listing_of(self), &ranking);
    if (!ranking.count) {
        browser_say(self->screen.browser, "Nothing here has samples");
        return;
    }
    size_t rank = step ? neighbour_in(self, &ranking, step) : 0;
    listing_screen_go_to(self, ranking.items[rank]);
    browser_say(self->screen.browser, "Hot line %zu of %zu", rank + 1, ranking.count);
}

static void go_to_loop(struct listing_screen *self, int step)
{
    struct pane *pane = active_pane(self);
    size_t count = pane->listing.rows.count, row = pane->viewport.cursor;
    for (size_t tried = 0; tried < count; tried++) {
        row = (row + count + step) % count;
        if (pane->listing.rows.items[row].kind == ROW_LOOP) {
            viewport_jump(&pane->viewport, row);
            listing_screen_settle(self);
            return;
        }
    }
    browser_say(self->screen.browser, pane->listing.analysis.loops.loops.count
                                          ? "The loops here are cold; E unfolds them"
                                          : "There is no loop here");
}

// With a step of zero, begins to step through the branches to the cursor's instruction.
static bool traverse_branches(struct listing_screen *self, int step)
{
    const struct listing *listing = listing_of(self);
    code_address label = step ? self->traversed_label : self->bookmark.address;
    SCOPED_VECTOR id_list branches = {0};
    uint32_t target = flow_instruction_at(&listing->analysis.graph, label);
    if (target != NO_ID)
        listing_branches_to(listing, target, &branches);
    if (!branches.count)
        return false;
    self->traversed_label = label;
    size_t number = step ? neighbour_in(self, &branches, step) : 0;
    (step ? listing_screen_go_to : leap_to)(self, branches.items[number]);
    if (branches.count > 1)
        browser_say(self->screen.browser, "Branch %zu of %zu to that label; n goes to the next",
                    number + 1, branches.count);
    return true;
}

static void search(struct listing_screen *self, int step)
{
    struct browser *browser = self->screen.browser;
    struct pane *pane = active_pane(self);
    const char *pattern = buffer_string(&self->pattern);
    if (!*pattern) {
        browser_say(browser, "Search with / first");
        return;
    }
    uint32_t instruction = NO_ID, row = pane_search(pane, pattern, step, &instruction);
    if (row == NO_ID) {
        browser_say(browser, "Not found: %s", pattern);
        return;
    }
    if (step > 0 ? row <= pane->viewport.cursor : row >= pane->viewport.cursor)
        browser_say(browser, "The search went round past the %s", step > 0 ? "end" : "start");
    if (instruction != NO_ID) {
        listing_screen_go_to(self, instruction);
        return;
    }
    viewport_jump(&pane->viewport, row);
    listing_screen_settle(self);
}

static void begin_search(struct listing_screen *self, int step)
{
    self->search_step = step;
    self->pattern.count = 0;
    browser_prompt(self->screen.browser, "");
}

// What is typed is marked at once, and Enter goes to it.
void listing_screen_search(struct screen *screen, const char *text, bool is_final)
{
    struct listing_screen *self = (struct listing_screen *)screen;
    self->pattern.count = 0;
    buffer_add_string(&self->pattern, text);
    self->traversed_label = NO_ADDRESS;
    if (is_final && *text)
        search(self, self->search_step);
}

static void repeat(struct listing_screen *self, int step)
{
    if (self->traversed_label == NO_ADDRESS || !traverse_branches(self, step))
        search(self, step * self->search_step);
}

static bool toggle(struct listing_screen *self)
{
    struct pane *pane = active_pane(self);
    if (!listing_toggle(&pane->listing, pane->viewport.cursor))
        return false;
    pane_refresh(pane);
    if (pane->listing.view != VIEW_SOURCE || self->bookmark.is_in_fold) {
        listing_screen_restore(self, self->bookmark);
        return true;
    }
    // The line stays where it is, while its hottest instruction moves into the call below it.
    viewport_settle(&pane->viewport);
    listing_screen_settle(self);
    return true;
}

static void switch_side(struct listing_screen *self)
{
    struct browser *browser = self->screen.browser;
    if (self->is_split) {
        self->side = !self->side;
        const struct viewport *viewport = &active_pane(self)->viewport;
        self->bookmark.height = viewport->cursor - viewport->top;
        listing_screen_restore(self, self->bookmark);
    } else if (listing_position(listing_of(self)).file) {
        self->side = listing_of(self)->view == VIEW_SOURCE ? SIDE_SOURCE : SIDE_MAIN;
        browser->is_split = true;
        browser->listing_changes++;
    } else {
        browser_say(browser, "This code has no line information");
    }
}

static void switch_view(struct listing_screen *self)
{
    struct browser *browser = self->screen.browser;
    enum listing_view view = listing_of(self)->view;
    if (!self->is_split && (view == VIEW_SOURCE || !listing_position(listing_of(self)).file)) {
        switch_side(self);
        return;
    }
    browser->view = self->is_split ? VIEW_MIXED : view == VIEW_MIXED ? VIEW_ASSEMBLY : VIEW_SOURCE;
    browser->is_split = false;
    browser->listing_changes++;
}

static bool follow_instruction(struct listing_screen *self)
{
    struct browser *browser = self->screen.browser;
    const struct listing *listing = listing_of(self);
    uint32_t target = listing_branch_target(listing, self->instruction);
    if (target != NO_ID) {
        leap_to(self, target);
        return true;
    }
    uint32_t id = listing_callee(listing, self->instruction);
    struct kept_function unsampled = {.image = listing->analysis.image_id};
    if (id == NO_ID && listing_target_symbol(listing, self->instruction, &unsampled.symbol))
        id = browser_add_function(browser, unsampled);
    if (id == NO_ID)
        return traverse_branches(self, 0);
    browser_push(browser, listing_screen_create(browser, (struct listing_subject){id}, NO_ADDRESS));
    return true;
}

static void follow(struct listing_screen *self)
{
    const struct listing_row *row = pane_row(active_pane(self));
    if (row->kind == ROW_INSTRUCTION ? follow_instruction(self) : toggle(self))
        return;
    if (listing_of(self)->view == VIEW_SOURCE && row->instruction != NO_ID) {
        switch_side(self);
        self->side = SIDE_MAIN;
    } else {
        browser_say(self->screen.browser, "This line leads nowhere that is known");
    }
}

static void edit(struct listing_screen *self)
{
    struct browser *browser = self->screen.browser;
    const struct listing *listing = listing_of(self);
    const struct listing_row *row = pane_row(active_pane(self));
    struct source_position position = listing_line_of(listing, self->instruction);
    if (row->kind == ROW_SOURCE)
        position = (struct source_position){row->file, row->line};
    else if (row->kind == ROW_LOOP)
        position = listing->analysis.loops.loops.items[row->loop].location.position;
    if (!position.file || !position.line) {
        browser_say(browser, "This code has no line information");
        return;
    }
    const struct source_file *file =
        source_files_find(listing->annotator->sources, listing->analysis.image, position.file);
    if (file->is_archived)
        browser_say(browser, "%s is read from the archive, and cannot be edited", file->path);
    else if (file->path)
        open_editor(browser, file->path, position.line);
    else
        browser_say(browser, "%s was not found; --source-map says where it is", position.file);
}

static void cycle(struct browser *browser, int *choice, const char *const names[3])
{
    *choice = (*choice + 1) % 3;
    browser_say(browser, "%s", names[*choice]);
}

// Settings are those of every listing.
static bool change_setting(struct browser *browser, enum action action)
{
    static const char *const labels[] = {"Local labels", "Offsets", "Addresses"};
    static const char *const arrows[] = {"Arrows for loops", "Arrows for all branches",
                                         "No arrows but the cursor's"};
    static const char *const units[] = {"Percent", "Samples", "Period"};
    struct listing_settings *settings = &browser->annotator.settings;
    switch (action) {
    case ACTION_LABELS: cycle(browser, &settings->labels, labels); break;
    case ACTION_ARROWS: cycle(browser, &settings->arrows, arrows); break;
    case ACTION_UNIT:
        settings->unit = MINIMUM(settings->unit, UNIT_PERIOD);
        cycle(browser, &settings->unit, units);
        browser_release_tables(browser);
        break;
    case ACTION_ARRIVALS: settings->shows_arrivals ^= true; break;
    case ACTION_OPEN_ALL: settings->shows_cold = true; break;
    case ACTION_CLOSE_ALL: settings->shows_cold = false; break;
    case ACTION_WHOLE:
        settings->is_of_whole ^= true;
        settings->unit = UNIT_PERCENT;
        browser_release_tables(browser);
        browser_say(browser, "Percent of %s",
                    settings->is_of_whole ? "all samples" : "the function");
        break;
    default: return false;
    }
    if (action == ACTION_ARROWS || action == ACTION_OPEN_ALL || action == ACTION_CLOSE_ALL)
        browser->listing_changes++;
    else
        browser->spelling_changes++;
    return true;
}

static void fold_again(struct listing_screen *self)
{
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        if (self->panes[side].is_open)
            listing_forget_toggles(&self->panes[side].listing);
    }
    self->bookmark.is_in_fold = true;
}

bool listing_screen_act(struct screen *screen, enum action action)
{
    struct listing_screen *self = (struct listing_screen *)screen;
    if (viewport_move(&active_pane(self)->viewport, action)) {
        listing_screen_settle(self);
        return true;
    }
    if (action == ACTION_CLOSE_ALL)
        fold_again(self);
    switch (action) {
    case ACTION_BACK: return go_back(self);
    case ACTION_OPEN: follow(self); break;
    case ACTION_HOTTEST: go_to_hot(self, 0); break;
    case ACTION_NEXT_HOT: go_to_hot(self, 1); break;
    case ACTION_PREVIOUS_HOT: go_to_hot(self, -1); break;
    case ACTION_NEXT_LOOP: go_to_loop(self, 1); break;
    case ACTION_PREVIOUS_LOOP: go_to_loop(self, -1); break;
    case ACTION_FIND: begin_search(self, 1); break;
    case ACTION_FIND_BACKWARDS: begin_search(self, -1); break;
    case ACTION_NEXT_MATCH: repeat(self, 1); break;
    case ACTION_PREVIOUS_MATCH: repeat(self, -1); break;
    case ACTION_VIEW: switch_view(self); break;
    case ACTION_OTHER_SIDE: switch_side(self); break;
    case ACTION_EDIT: edit(self); break;
    case ACTION_TOGGLE:
        if (!toggle(self))
            browser_say(screen->browser, "Nothing is folded here");
        break;
    case ACTION_BRANCHES_HERE:
        if (!traverse_branches(self, 0))
            browser_say(screen->browser, "No branch in this function leads here");
        break;
    default: return change_setting(screen->browser, action);
    }
    return true;
}
