// One arrangement of a listing on the screen. A listing screen has one, or two side by side.
#pragma once

#include "render/listing_layout.h"
#include "tui/viewport.h"

// A zeroed pane is closed.
struct pane {
    bool is_open;
    struct listing listing;
    struct listing_layout layout;
    struct viewport viewport;
};

// It has no rows until it is arranged.
void pane_open(struct pane *pane, struct annotator *annotator, struct listing_subject subject);

// Keeps the viewport.
void pane_close(struct pane *pane);

// Measures the listing again, after its rows or its area have changed.
void pane_refresh(struct pane *pane);

static inline const struct listing_row *pane_row(const struct pane *pane)
{
    return &pane->listing.rows.items[pane->viewport.cursor];
}

// The first row after the cursor, in a direction and going round, that shows or folds the pattern;
// NO_ID if none does. `instruction` becomes the one that matched in a fold, or NO_ID.
uint32_t pane_search(struct pane *pane, const char *pattern, int step, uint32_t *instruction);
