// Where a reader can go from one instruction of a listing. These functions take instructions and
// not rows, since instructions stay the same however the rows are arranged.
#pragma once

#include "view/listing/listing.h"

// Opens the fold of code that hides an instruction, if one does, and says whether it did.
bool listing_reveal(struct listing *listing, uint32_t instruction);

// Undoes all folding and unfolding by the user. This takes effect when the rows are next arranged.
void listing_forget_toggles(struct listing *listing);

// Appends the sampled instructions, hottest first. In the source view, it appends only the hottest
// instruction of each row.
void listing_rank(const struct listing *listing, id_list *instructions);

// The hottest instruction of a loop's costliest line, with inner loops and callees. NO_ID if the
// loop has no samples.
uint32_t listing_costliest_in_loop(const struct listing *listing, uint32_t loop);

// Where a branch leads within the function; for a jump table its hottest case. Or NO_ID.
uint32_t listing_branch_target(const struct listing *listing, uint32_t instruction);

// Appends the branches that lead to an instruction, directly or through a table, by address.
void listing_branches_to(const struct listing *listing, uint32_t target, id_list *instructions);

// The function that holds the target of a direct call or jump, whether or not it was sampled.
bool listing_target_symbol(const struct listing *listing, uint32_t instruction,
                           struct symbol *symbol);

// The profile's function that an instruction calls or jumps to, or NO_ID. For a PLT stub, this is
// the function with the stub's name, if the profile has exactly one.
uint32_t listing_callee(const struct listing *listing, uint32_t instruction);

// The branches that are highlighted for a row: its own, or else all that arrive at its label.
struct highlight {
    uint32_t target; // a row; NO_ID if nothing is highlighted
    uint32_t source; // the row of the one branch, or NO_ID for all

    // The rows to be joined where the listing has no arrow of its own; equal if there are none.
    uint32_t first, last;
};

#define NO_HIGHLIGHT ((struct highlight){NO_ID, NO_ID})

struct highlight listing_highlight(const struct listing *listing, uint32_t row);

static inline bool highlight_has_branch(const struct highlight *highlight,
                                        const struct listing *listing, uint32_t row)
{
    return highlight->source == NO_ID
               ? highlight->target != NO_ID && listing->rows.items[row].target == highlight->target
               : row == highlight->source;
}
