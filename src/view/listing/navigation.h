// Where a reader can go from a place in a listing. Places are instructions, which stay the same
// however the rows are arranged.
#pragma once

#include "view/listing/listing.h"

// Opens the fold of code that hides an instruction, if one does, and says whether it did.
bool listing_reveal(struct listing *listing, uint32_t instruction);

// Closes what was opened and the reverse, from the next arrangement on.
void listing_forget_toggles(struct listing *listing);

// Appends the sampled instructions, hottest first. Of source, the hottest of each row stands for
// that row.
void listing_rank(const struct listing *listing, id_list *instructions);

// Where a branch leads within the function; for a jump table its hottest case. Or NO_ID.
uint32_t listing_branch_target(const struct listing *listing, uint32_t instruction);

// Appends the branches that lead to an instruction, directly or through a table, by address.
void listing_branches_to(const struct listing *listing, uint32_t target, id_list *instructions);

// The function that an instruction calls or leaves for, sampled or not; NO_ID if that is not known.
// A PLT stub gives way to the sampled function of its name, if there is just one.
uint32_t listing_callee(const struct listing *listing, uint32_t instruction);

// The branches that a row has to do with: its own, or else all that arrive at its label.
struct spotlight {
    uint32_t target; // a row; NO_ID if nothing is lit
    uint32_t source; // the row of the one branch, or NO_ID for all

    // The rows to be joined where the listing has no arrow of its own; equal if there are none.
    uint32_t first, last;
};

#define NO_SPOTLIGHT ((struct spotlight){NO_ID, NO_ID})

struct spotlight listing_spotlight(const struct listing *listing, uint32_t row);

static inline bool spotlight_has_branch(const struct spotlight *spotlight,
                                        const struct listing *listing, uint32_t row)
{
    return spotlight->source == NO_ID
               ? spotlight->target != NO_ID && listing->rows.items[row].target == spotlight->target
               : row == spotlight->source;
}
