#include "render/why_layout.h"

#include "base/text.h"
#include "render/listing_parts.h"
#include "render/wrapping.h"

enum {
    SHARE_WIDTH = sizeof "100.0%" - 1,
    INDENT = SHARE_WIDTH + 2,
    NARROWEST_TEXT = 24,
    WIDEST_PROSE = 100
};

struct laying {
    why_lines lines;
    struct terminal terminal;
    const struct why_paragraph *paragraph;
};

static struct line *begin_line(struct laying *self, size_t indent)
{
    struct line *line =
        &vector_push(&self->lines, (struct why_line){self->paragraph, {self->terminal.is_ascii}})
             ->line;
    line_pad_to(line, indent);
    return line;
}

// The figures go on a line of their own if they would crowd out the name.
static void lay_heading(struct laying *self)
{
    const struct why_paragraph *paragraph = self->paragraph;
    struct source_position at = paragraph->position;
    SCOPED_FREE char *place = at.file && at.line
                                  ? string_format("  %s:%u", path_base_name(at.file), at.line)
                                  : string_format("  0x%jx", (uintmax_t)paragraph->address);
    struct line *line = begin_line(self, 0);
    size_t width = self->terminal.width, taken = INDENT + text_width(place, line->is_ascii);
    line_add_format(line, style_of_heat(paragraph->share), "%*.1f%%  ", SHARE_WIDTH - 1,
                    100 * paragraph->share);
    line_add_short_name(line, STYLE_TITLE, paragraph->lead, width - MINIMUM(width, taken));
    line_add(line, STYLE_SOURCE, place);
    if (!*paragraph->text)
        return;
    if (line->width + strlen("   ") + strlen(paragraph->text) > width)
        line = begin_line(self, INDENT);
    else
        line_add(line, STYLE_PLAIN, "   ");
    line_add(line, STYLE_PLAIN, paragraph->text);
}

// Another file than the spot's own is named.
static void lay_source(struct laying *self)
{
    const struct why_paragraph *paragraph = self->paragraph;
    struct line *line = begin_line(self, INDENT);
    if (text_compare(paragraph->position.file, paragraph->spot->position.file) != 0)
        line_add_format(line, STYLE_FAINT, "%s:", path_base_name(paragraph->position.file));
    line_add_format(line, STYLE_FAINT, "%u", paragraph->position.line);
    line_add(line, STYLE_NOTE, paragraph->is_doubted ? "? " : "  ");
    line_add(line, STYLE_SOURCE, paragraph->text);
    line_clip(line, MAXIMUM(self->terminal.width, INDENT + NARROWEST_TEXT));
}

static void lay_prose(struct laying *self, enum style lead_style)
{
    const struct why_paragraph *paragraph = self->paragraph;
    size_t width =
        MAXIMUM(MINIMUM(self->terminal.width, WIDEST_PROSE), INDENT + NARROWEST_TEXT) - INDENT;
    SCOPED_FREE char *whole = string_format(
        "%s%c %s", paragraph->lead, paragraph->kind == PARAGRAPH_MEASURED ? '.' : ':',
        paragraph->is_repeated ? "the same as for the last finding." : paragraph->text);
    size_t lead_left = strlen(paragraph->lead) + 1;
    for (const char *text = whole; *text;) {
        size_t length = wrapped_length(text, width), lead = MINIMUM(lead_left, length);
        struct line *line = begin_line(self, INDENT);
        line_add_bytes(line, lead_style, text, lead);
        line_add_bytes(line, STYLE_PLAIN, text + lead, length - lead);
        length += text[length] == ' ';
        lead_left -= MINIMUM(lead_left, length);
        text += length;
    }
}

why_lines why_lines_create(const struct why_view *view, struct terminal terminal)
{
    struct laying self = {.terminal = terminal};
    vector_each(paragraph, &view->paragraphs) {
        if (paragraph->kind == PARAGRAPH_SPOT && self.lines.count)
            vector_push(&self.lines, (struct why_line){0});
        self.paragraph = paragraph;
        switch (paragraph->kind) {
        case PARAGRAPH_SPOT: lay_heading(&self); break;
        case PARAGRAPH_SOURCE: lay_source(&self); break;
        case PARAGRAPH_FINDING: lay_prose(&self, STYLE_NOTE); break;
        case PARAGRAPH_REMEDY: lay_prose(&self, STYLE_TITLE); break;
        case PARAGRAPH_REMARK:
        case PARAGRAPH_MEASURED: lay_prose(&self, STYLE_FAINT); break;
        }
    }
    self.paragraph = NULL;
    if (view->footer)
        line_add(begin_line(&self, 0), STYLE_FAINT, view->footer);
    return self.lines;
}

void why_lines_destroy(why_lines *lines)
{
    vector_each(laid, lines)
        line_deinit(&laid->line);
    vector_deinit(lines);
}

void render_why(struct output *output, const struct why_view *view)
{
    SCOPED(why_lines_destroy) why_lines lines = why_lines_create(view, output->terminal);
    vector_each(laid, &lines)
        output_line(output, &laid->line);
}
