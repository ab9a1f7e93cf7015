// Who calls some routines and what they call, line by line. Costs are those of the first series.
#pragma once

#include "query/frames.h"

enum call_side {
    CALL_FROM_CALLER,
    CALL_TO_CALLEE,
    // The line of the user's own code that led to the call, past libraries and inlined wrappers.
    // A subject that such code always calls itself has none.
    CALL_FROM_OWN_CODE,
    CALL_SIDES
};

// All calls from one line to one routine. A sample counts once, however often they recur in it.
struct call_site {
    uint32_t subject, other; // routines: one that was asked about, and its caller or callee
    enum call_side side;
    bool is_inlined;                 // every time
    struct source_position position; // in the caller; only its file and line are kept
    struct cost total;
    uint64_t callee_samples; // in the callee itself, with what is inlined there
};

typedef VECTOR(struct call_site) call_site_list;

// Appends the sites of `subjects`, the costliest first.
void find_call_sites(const struct selection *selection, const id_list *subjects,
                     call_site_list *sites);
