// A flame graph as one picture. It has no script, so it shows the same wherever it is embedded.
#include "base/utf8.h"
#include "code/names/short_name.h"
#include "export/export.h"
#include "export/svg/blocks.h"
#include "export/svg/drawing.h"
#include "view/filter_wording.h"
#include "view/note_digest.h"
#include "view/parts.h"

enum {
    LINE_COLUMNS = (int)(GRAPH_WIDTH / CHARACTER_WIDTH),
    SWATCH_SIZE = 12,
    GAP = 8
};

static const double default_least_share = 0.001; // about a pixel

static const char style[] =
    "<style>\n"
    "text { font: 12px 'DejaVu Sans Mono', Menlo, Consolas, monospace; fill: #1c1917 }\n"
    "g rect { stroke: #fff; stroke-width: 0.4 }\n"
    "g > g:hover rect { stroke: #1c1917; stroke-width: 1 }\n"
    ".heading { font-weight: bold }\n"
    ".warning { fill: #a8200d }\n"
    ".inlined text { font-style: italic }\n"
    ".own { fill: #f9a963 }\n"
    ".library { fill: #9cc9f0 }\n"
    ".generated { fill: #9ed59b }\n"
    ".kernel { fill: #d3b3e8 }\n"
    ".waiting { fill: #f3df8d }\n"
    ".other { fill: #d9d6d2 }\n"
    ".merged { fill: url(#stripes) }\n"
    "</style>\n"
    "<pattern id=\"stripes\" width=\"4\" height=\"4\" patternUnits=\"userSpaceOnUse\" "
    "patternTransform=\"rotate(45)\"><path d=\"M0 0h4v4H0z\" fill=\"#efedea\"/>"
    "<path d=\"M0 0h1.5v4H0z\" fill=\"#c4bfb9\"/></pattern>\n"
    "<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n";

// The text above the graph.
struct caption {
    struct buffer svg;
    unsigned baseline; // of the last line
};

// How much of the text goes on one line: whole words if possible, and always whole characters.
static size_t length_of_line(const char *text)
{
    size_t length = strnlen(text, LINE_COLUMNS + 1);
    if (length <= LINE_COLUMNS)
        return length;
    const char *space = memrchr(text, ' ', length), *end = text;
    if (space && space > text)
        return space - text;
    while (end < text + LINE_COLUMNS - 1)
        utf8_next(&end, text + strnlen(text, 2 * (size_t)LINE_COLUMNS));
    return end - text;
}

static void add_paragraph(struct caption *caption, const char *class, const char *text)
{
    while (*text) {
        SCOPED_FREE char *line = string_format("%.*s", (int)length_of_line(text), text);
        caption->baseline += ROW_HEIGHT;
        buffer_add_format(&caption->svg, "<text class=\"%s\" x=\"%d\" y=\"%u\">", class, SVG_MARGIN,
                          caption->baseline);
        svg_add_text(&caption->svg, line);
        buffer_add_string(&caption->svg, "</text>\n");
        text += strlen(line);
        text += *text == ' ';
    }
}

// Gives the left edge of the next key.
static double add_key(struct caption *caption, double left, const char *class, const char *title)
{
    buffer_add_format(&caption->svg,
                      "<rect class=\"%s\" x=\"%.0f\" y=\"%u\" width=\"%d\" height=\"%d\"/>"
                      "<text x=\"%.0f\" y=\"%u\">%s</text>\n",
                      class, left, caption->baseline - SWATCH_SIZE + 2, SWATCH_SIZE, SWATCH_SIZE,
                      left + SWATCH_SIZE + GAP / 2.0, caption->baseline, title);
    return left + SWATCH_SIZE + CHARACTER_WIDTH * (double)strlen(title) + 2 * GAP;
}

static void add_legend(struct caption *caption, const struct flame_blocks *blocks,
                       double least_share)
{
    double left = SVG_MARGIN;
    caption->baseline += ROW_HEIGHT + GAP / 2;
    for (enum code_kind kind = 0; kind < CODE_KINDS; kind++) {
        if (blocks->has_kind[kind])
            left = add_key(caption, left, class_of_kind(kind), code_kind_title(kind));
    }
    SCOPED_FREE char *merged = string_format("Calls of under %g%% each", 100 * least_share);
    if (blocks->has_small)
        add_key(caption, left, "merged", merged);
    buffer_add_format(
        &caption->svg, "<text x=\"%d\" y=\"%u\" text-anchor=\"end\">%sCallers are on top.</text>\n",
        SVG_WIDTH - SVG_MARGIN, caption->baseline, blocks->has_inlined ? "Italic: inlined. " : "");
}

static void add_caveats(struct caption *caption, struct page *page, const struct open_profile *open,
                        const struct notes *notes)
{
    const char *filters = filter_summary(page, open);
    if (filters)
        add_paragraph(caption, "warning heading",
                      arena_format(&page->arena, "Filtered: %s", filters));
    SCOPED_NOTES struct notes digest =
        digest_notes(notes, selection_total(&open->selection).samples);
    vector_each(note, &digest)
        add_paragraph(caption, "warning", arena_format(&page->arena, "Note: %s", note->message));
}

void export_svg(struct output *output, const struct open_profile *open,
                const struct export_request *request, const struct notes *notes)
{
    double least_share = request->least_share ? *request->least_share : default_least_share;
    SCOPED(flame_blocks_deinit) struct flame_blocks blocks;
    flame_blocks_init(&blocks, &open->selection, least_share);

    SCOPED_PAGE struct page page = {0};
    const char *title = export_title(&page, &open->recording, request);
    title = shorten_name(title, LINE_COLUMNS, &page.arena);
    struct caption caption = {.baseline = GAP / 2};
    add_paragraph(&caption, "heading", title);
    add_paragraph(&caption, "summary", series_summary(&page, open->selection.series.items));
    add_caveats(&caption, &page, open, notes);
    add_legend(&caption, &blocks, least_share);

    struct buffer *svg = &output->buffer;
    unsigned top = caption.baseline + GAP, height = top + blocks.rows * ROW_HEIGHT + SVG_MARGIN;
    buffer_add_format(svg,
                      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" "
                      "viewBox=\"0 0 %d %u\">\n<title>",
                      SVG_WIDTH, height, SVG_WIDTH, height);
    svg_add_text(svg, title);
    buffer_add_format(svg, "</title>\n%s", style);
    buffer_add_bytes(svg, bytes_of_buffer(&caption.svg));
    buffer_add_format(svg, "<g transform=\"translate(%d %u)\">\n", SVG_MARGIN, top);
    buffer_add_bytes(svg, bytes_of_buffer(&blocks.svg));
    buffer_add_string(svg, "</g>\n</svg>\n");
    buffer_deinit(&caption.svg);
}
