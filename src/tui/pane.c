#include "tui/pane.h"

#include "tui/search.h"

void pane_open(struct pane *pane, struct annotator *annotator, struct listing_subject subject)
{
    listing_init(&pane->listing, annotator, subject);
    pane->is_open = true;
}

void pane_close(struct pane *pane)
{
    if (!pane->is_open)
        return;
    listing_layout_deinit(&pane->layout);
    listing_deinit(&pane->listing);
    *pane = (struct pane){.viewport = pane->viewport};
}

void pane_refresh(struct pane *pane)
{
    listing_layout_deinit(&pane->layout);
    listing_layout_init(&pane->layout, &pane->listing, MAXIMUM(pane->viewport.area.width, 1));
    pane->layout.has_spare_lane = pane->listing.view != VIEW_SOURCE;
    pane->viewport.count = pane->listing.rows.count;
}

static uint32_t search_fold(const struct listing *listing, const struct listing_row *fold,
                            const char *pattern, int step)
{
    SCOPED_BUFFER struct buffer text = {0};
    for (uint32_t i = 0; i < fold->count; i++) {
        uint32_t instruction = fold->instruction + (step > 0 ? i : fold->count - 1 - i);
        text.count = 0;
        add_plain_text(&text, listing, instruction);
        if (search_text(buffer_string(&text), pattern).start)
            return instruction;
    }
    return NO_ID;
}

uint32_t pane_search(struct pane *pane, const char *pattern, int step, uint32_t *instruction)
{
    const struct listing *listing = &pane->listing;
    SCOPED_LINE struct line line = {0};
    size_t count = listing->rows.count, row = pane->viewport.cursor;
    for (size_t tried = 0; tried < count; tried++) {
        row = (row + count + step) % count;
        const struct listing_row *own = &listing->rows.items[row];
        if (own->kind == ROW_FOLD && listing->view != VIEW_SOURCE) {
            *instruction = search_fold(listing, own, pattern, step);
            if (*instruction != NO_ID)
                return row;
            continue;
        }
        *instruction = NO_ID;
        line_clear(&line);
        listing_draw_row(&pane->layout, row, &line);
        if (search_text(buffer_string(&line.text), pattern).start)
            return row;
    }
    return NO_ID;
}
