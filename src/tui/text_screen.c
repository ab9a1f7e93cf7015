#include "tui/text_screen.h"

#include "base/arena.h"
#include "render/wrapping.h"
#include "tui/search.h"
#include "tui/state.h"

enum {
    MARGIN = 1,
    TERM_GAP = 2,
    NARROWEST_TEXT = 20,
    WIDEST_TEXT = 100
};

struct paragraph {
    const char *term; // NULL for a title
    const char *text;
};

// One line of a paragraph.
struct text_row {
    const char *term, *text;
    size_t length;
};

struct text_screen {
    struct screen screen;
    enum text_kind kind;
    struct notes notes;
    VECTOR(struct paragraph) paragraphs;
    struct arena arena;
    struct buffer filter;

    size_t term_width;
    VECTOR(struct text_row) rows;
    struct viewport viewport;
};

static void add_paragraph(struct text_screen *self, const char *term, const char *text)
{
    term = term ? arena_string(&self->arena, term) : NULL;
    vector_push(&self->paragraphs, (struct paragraph){term, arena_string(&self->arena, text)});
    self->term_width = MAXIMUM(self->term_width, term ? text_width(term, false) : 0);
}

static void add_keys(struct text_screen *self, enum key_scope scope)
{
    static const char *const titles[] = {"Everywhere", "In a table", "In a listing"};
    if (self->paragraphs.count)
        add_paragraph(self, NULL, "");
    add_paragraph(self, NULL, titles[scope]);
    for (const struct binding *binding = bindings; binding < bindings + binding_count; binding++) {
        SCOPED_BUFFER struct buffer keys = {0};
        add_key_names(&keys, binding);
        if (binding->scope == scope)
            add_paragraph(self, buffer_string(&keys), binding->help);
    }
}

static void add_help(struct text_screen *self, enum key_scope first)
{
    add_keys(self, first);
    for (enum key_scope scope = 0; scope < SCOPE_COUNT; scope++) {
        if (scope != first)
            add_keys(self, scope);
    }
    add_paragraph(self, NULL, "");
    add_paragraph(self, NULL, "With the mouse");
    add_paragraph(self, "Click", "choose a row, a tab or a column to sort by; again, open the row");
    add_paragraph(self, "Drag", "on the strip, zoom into that range of time");
    add_paragraph(self, "Wheel", "scroll");
}

static void add_notes(struct text_screen *self)
{
    add_paragraph(self, NULL,
                  self->notes.count ? "What this view could not see"
                                    : "No notes: nothing is known to be missing from this view.");
    vector_each(note, &self->notes) {
        SCOPED_BUFFER struct buffer text = {0};
        buffer_add_string(&text, note->message);
        if (note->samples) {
            buffer_add_string(&text, " (");
            buffer_add_count(&text, note->samples, "sample");
            buffer_add_char(&text, ')');
        }
        add_paragraph(self, NULL, "");
        add_paragraph(self, note->code, buffer_string(&text));
    }
}

static void wrap(struct text_screen *self, size_t width)
{
    size_t taken = 2 * MARGIN + self->term_width + TERM_GAP;
    width = MINIMUM(MAXIMUM(width, taken + NARROWEST_TEXT) - taken, WIDEST_TEXT);
    const char *filter = buffer_string(&self->filter);
    self->rows.count = 0;
    vector_each(paragraph, &self->paragraphs) {
        const char *term = paragraph->term, *text = paragraph->text;
        if (*filter &&
            !(term && (search_text(term, filter).start || search_text(text, filter).start)))
            continue;
        do {
            size_t length = term ? wrapped_length(text, width) : strlen(text);
            vector_push(&self->rows,
                        (struct text_row){.term = term, .text = text, .length = length});
            text += length + (text[length] == ' ');
            term = "";
        } while (*text);
    }
}

static void draw_row(const struct text_screen *self, const struct text_row *row, struct line *line)
{
    line_pad_to(line, MARGIN);
    if (row->term) {
        line_add(line, self->kind == TEXT_NOTES ? STYLE_NOTE : STYLE_LABEL, row->term);
        line_pad_to(line, MARGIN + self->term_width + TERM_GAP);
    }
    line_add_bytes(line, row->term ? STYLE_PLAIN : STYLE_TITLE, row->text, row->length);
}

// There is nothing to choose here, so the cursor is not shown: it is the top row.
static void draw(struct screen *screen)
{
    struct text_screen *self = (struct text_screen *)screen;
    struct viewport *viewport = &self->viewport;
    wrap(self, screen->area.width);
    viewport->area = screen->area;
    viewport->count = self->rows.count;
    viewport_put_cursor(viewport, viewport->cursor, 0);
    viewport->cursor = viewport->top;
    for (size_t row = viewport->top; row < viewport_end(viewport); row++) {
        draw_row(self, &self->rows.items[row], &screen->browser->line);
        browser_draw(screen->browser, screen->area, row - viewport->top,
                     (struct stroke){.skipped = viewport->skipped,
                                     .is_cursor = false,
                                     .highlight = buffer_string(&self->filter)});
    }
}

static void print(struct screen *screen, struct output *output)
{
    struct text_screen *self = (struct text_screen *)screen;
    vector_each(row, &self->rows) {
        draw_row(self, row, &screen->browser->line);
        output_line(output, &screen->browser->line);
    }
}

static bool act(struct screen *screen, enum action action)
{
    struct text_screen *self = (struct text_screen *)screen;
    if (action == ACTION_FIND)
        browser_prompt(screen->browser, buffer_string(&self->filter));
    else if (action == ACTION_BACK && self->filter.count)
        self->filter.count = 0;
    else if (action == ACTION_BACK || action == ACTION_OPEN)
        browser_pop(screen->browser);
    else
        return viewport_move(&self->viewport, action);
    return true;
}

static void point(struct screen *screen, struct user_input mouse)
{
    if (mouse.kind != INPUT_PRESS)
        viewport_point(&((struct text_screen *)screen)->viewport, mouse);
}

static void take_text(struct screen *screen, const char *text, bool is_final)
{
    (void)is_final;
    struct text_screen *self = (struct text_screen *)screen;
    self->filter.count = 0;
    buffer_add_string(&self->filter, text);
}

static void destroy(struct screen *screen)
{
    struct text_screen *self = (struct text_screen *)screen;
    notes_deinit(&self->notes);
    vector_deinit(&self->paragraphs);
    vector_deinit(&self->rows);
    arena_deinit(&self->arena);
    buffer_deinit(&self->filter);
}

static const struct key_hint hints[] = {{"↑ ↓", "scroll"}, {"/", "filter"}, {"←", "back"}, {0}};

static const struct screen_type text_type = {
    .scope = SCOPE_EVERYWHERE,
    .prompt = "Filter",
    .destroy = destroy,
    .draw = draw,
    .print = print,
    .act = act,
    .point = point,
    .take_text = take_text,
};

struct screen *text_screen_create(const struct screen *about, enum text_kind kind)
{
    struct text_screen *self = allocate(1, sizeof *self);
    self->screen = (struct screen){.type = &text_type,
                                   .browser = about->browser,
                                   .hints = hints,
                                   .viewport = &self->viewport,
                                   .notes = &self->notes};
    self->kind = kind;
    notes_add_all(&self->notes, about->notes);
    if (kind == TEXT_HELP)
        add_help(self, about->type->scope);
    else
        add_notes(self);
    return &self->screen;
}

enum text_kind text_screen_kind(const struct screen *screen)
{
    return screen->type == &text_type ? ((const struct text_screen *)screen)->kind : TEXT_NONE;
}
