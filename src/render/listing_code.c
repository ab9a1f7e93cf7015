// The rows of a listing that show code: instructions and source lines.
#include "render/listing_parts.h"
#include "view/listing/findings.h"

enum {
    MNEMONIC_WIDTH = 7,
    REMARK_COLUMN = 36, // counted from the mnemonic
    NARROWEST_SOURCE = 24,
    INLINED_NAME_WIDTH = 40
};

static enum style branch_style(const struct listing_layout *layout, uint32_t row)
{
    if (highlight_has_branch(&layout->highlight, layout->listing, row))
        return STYLE_SELECTED;
    return listing_row_repeats(layout->listing, row) ? STYLE_LOOP : STYLE_LABEL;
}

static const char *direction_mark(const struct listing *listing, uint32_t index)
{
    const struct listing_row *row = &listing->rows.items[index];
    enum flow flow = listing->analysis.graph.instructions.items[row->instruction].flow;
    if (row->target != NO_ID)
        return row->target > index ? "↓" : "↑";
    return flow == FLOW_RETURN ? "←" : flow == FLOW_JUMP || flow == FLOW_CONDITIONAL ? "→" : " ";
}

static void draw_remarks(struct listing_layout *layout, const struct listing_row *row,
                         size_t column, struct line *line)
{
    struct spelling *spelling = &layout->spelling;
    bool has_remarks = row->line || spelling->remark.count || spelling->skid_cause;
    struct buffer *findings = layout_scratch(layout);
    add_instruction_findings(findings, layout->listing, row->instruction);
    if (!has_remarks && !findings->count)
        return;
    line_pad_to(line, MAXIMUM(column, line->width + 2));
    line_add(line, STYLE_FAINT, "#");
    if (findings->count)
        line_add_format(line, STYLE_NOTE, " %s%s", buffer_string(findings), has_remarks ? ":" : "");
    if (row->line)
        line_add_format(line, STYLE_FAINT, " %s%s%s", row->file == layout->own_file ? "line " : "",
                        buffer_string(layout_spell_line(layout, row)),
                        spelling->remark.count || spelling->skid_cause ? ";" : "");
    if (spelling->remark.count)
        line_add_format(line, STYLE_FAINT, " %s%s", buffer_string(&spelling->remark),
                        spelling->skid_cause ? ";" : "");
    if (spelling->skid_cause)
        line_add_format(line, STYLE_NOTE, " likely from the %s above", spelling->skid_cause);
}

void listing_draw_instruction(struct listing_layout *layout, uint32_t row, struct line *line)
{
    const struct listing *listing = layout->listing;
    struct spelling *spelling = &layout->spelling;
    spell_row(listing, row, spelling);
    line_add(line, branch_style(layout, row), direction_mark(listing, row));
    line_add(line, STYLE_PLAIN, " ");

    const struct instruction_text *text = &spelling->text;
    size_t start = line->width, operands = MINIMUM(text->mnemonic_length + 1U, text->length);
    double share = cost_share(analysis_rank(&listing->analysis, listing_row_costs(listing, row)),
                              analysis_rank(&listing->analysis, listing->totals));
    enum style style = style_of_heat(share) == STYLE_HOT ? STYLE_TITLE : STYLE_PLAIN;
    line_add_bytes(line, style, text->text, text->mnemonic_length);
    line_pad_to(line, MAXIMUM(start + MNEMONIC_WIDTH, line->width + 1));
    if (spelling->address.count && text->address_start >= operands) {
        line_add_bytes(line, style, text->text + operands, text->address_start - operands);
        line_add(line, spelling->address_is_label ? branch_style(layout, row) : STYLE_NAME,
                 buffer_string(&spelling->address));
        operands = text->address_start + text->address_length;
    }
    line_add_bytes(line, style, text->text + operands, text->length - operands);
    draw_remarks(layout, &listing->rows.items[row], start + REMARK_COLUMN, line);
}

void listing_draw_source(struct listing_layout *layout, const struct listing_row *row,
                         struct line *line)
{
    struct bytes text = layout->hides_source ? (struct bytes){0} : listing_source_text(row);
    bool keeps_shape = layout->listing->view == VIEW_SOURCE && row->depth == 0;
    line_add_flush_right(line, STYLE_FAINT, layout_spell_line(layout, row),
                         line->width + (keeps_shape ? layout->label_width : 0));
    bool is_doubted = text.size && source_file_is_doubted(row->source);
    line_add(line, is_doubted ? STYLE_NOTE : STYLE_PLAIN, is_doubted ? "? " : "  ");
    size_t start = line->width;
    text = bytes_from(text, keeps_shape ? layout->indent : leading_blanks(text));
    line_add_bytes(line, keeps_shape ? STYLE_PLAIN : STYLE_SOURCE, (const char *)text.data,
                   MINIMUM(text.size, 4 * layout->width));
    if (!row->line)
        line_add(line, STYLE_FAINT, "(code that belongs to no line)");
    struct buffer *findings = layout_scratch(layout);
    if (layout->listing->view == VIEW_SOURCE)
        add_line_findings(findings, layout->listing, row->file, row->line);
    const char *hint = findings->count ? buffer_string(findings) : row->hint;
    if (hint) {
        static const char mark[] = "   # ";
        size_t reserved = MINIMUM(strlen(mark) + strlen(hint), layout->width);
        if (layout->clips_source)
            line_clip(line, MAXIMUM(layout->width - reserved, start + NARROWEST_SOURCE));
        line_add(line, STYLE_FAINT, mark);
        line_add(line, STYLE_NOTE, hint);
    } else if (row->title) {
        line_add(line, STYLE_FAINT, "   # inlines ");
        line_add_short_name(line, STYLE_FAINT, row->title, INLINED_NAME_WIDTH);
    }
    if (layout->clips_source)
        line_clip(line, layout->width);
}
