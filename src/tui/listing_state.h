// What the parts of the listing screen share.
//
// The cursor belongs to an instruction and not to a row. Whenever the rows change it is put back on
// that instruction, at the same height on the screen.
#pragma once

#include "tui/pane.h"
#include "tui/state.h"

// Where the cursor is, in terms that outlive the listing.
struct bookmark {
    code_address address;   // NO_ADDRESS for the hottest line
    enum listing_view view; // in which the next holds
    ptrdiff_t distance;     // from the instruction's row, of a title or a line without code
    bool is_in_fold;
    size_t height;
};

// The height of a bookmark that has not been on the screen.
#define ANY_HEIGHT SIZE_MAX

enum side {
    SIDE_MAIN,
    SIDE_SOURCE, // only side by side
    SIDE_COUNT
};

struct listing_screen {
    struct screen screen;
    struct kept_function function;
    const char *inlined;
    const char *first_loop;   // the number of the loop at which it opens, until it has
    struct bookmark bookmark; // as of the last action
    VECTOR(struct bookmark) history;
    enum side side; // that has the cursor

    // What n repeats: a search, or else stepping through the branches to a label.
    struct buffer pattern;
    int search_step;
    code_address traversed_label; // or NO_ADDRESS

    // Of the present samples.
    struct pane panes[SIDE_COUNT];
    bool is_split;
    uint32_t instruction;
    struct notes notes;
    unsigned arranged_at, measured_at; // the browser's listing_changes and spelling_changes
};

static inline struct pane *active_pane(struct listing_screen *self)
{
    return &self->panes[self->side];
}

// Records the cursor after it was moved by rows.
void listing_screen_settle(struct listing_screen *self);

// Puts the cursor on a recorded bookmark.
void listing_screen_restore(struct listing_screen *self, struct bookmark bookmark);

// Moves the cursor to an instruction, and unfolds it if need be.
void listing_screen_go_to(struct listing_screen *self, uint32_t instruction);

bool listing_screen_act(struct screen *screen, enum action action);
void listing_screen_search(struct screen *screen, const char *text, bool is_final);
