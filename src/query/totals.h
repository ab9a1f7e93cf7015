// Total cost: what ran in some code or in anything that it called. A sample counts once towards a
// total, however often recursion puts that code on its stack. In a profile that was counted without
// BY_STACK, totals are the code's own cost.
#pragma once

#include "query/traversal.h"

// Which sets each location is in: `sets[firsts[location]]` up to `sets[firsts[location + 1]]`, or
// where `firsts` is NULL just `sets[location]`. NO_ID is no set.
//
// The location of a call lies within the call instruction, at its last byte or, from the
// processor's own record of calls, its first. A function's first byte stands for a call that is
// known to be somewhere in it.
struct location_sets {
    size_t count;
    const uint32_t *firsts, *sets;
};

// The total of each set in each series, at [set * series.count + series]. Free it.
struct cost *selection_totals(const struct selection *selection, struct location_sets sets);

// The same for each function.
struct cost *selection_function_totals(const struct selection *selection);

// The same from a list, in any order, of which location is in which set.
struct membership {
    uint32_t location, set;
};

typedef VECTOR(struct membership) membership_list;

struct cost *selection_totals_of_members(const struct selection *selection,
                                         const membership_list *members, size_t set_count);

// What these are built on: a traversal that adds up each set that it meets.
struct totals {
    struct traversal traversal;
    size_t set_count;
    const uint32_t *sets;   // NULL where each item is a set
    const uint32_t *owners; // the set whose `self` a sampled item adds to; NULL for its own
    struct set_total {
        struct cost total, self;
        uint32_t entered_at; // the depth, while it is on the stack
        bool was_met;
    } * of_set;
    id_list met;
};

void totals_init(struct totals *totals, struct location_sets sets);

// As traverse_tallies, but on all workers. The order of `met` then depends on their number.
void totals_add_tallies(struct totals *totals, const struct profile *profile,
                        const uint32_t *tallies, size_t count);

void totals_clear(struct totals *totals);
void totals_deinit(struct totals *totals);
